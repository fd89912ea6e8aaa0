import pytest

import chamber
from chamber.io.formats import medpc
from chamber.io.rig.file import Data, Rig

HEADER = {
    "Start Date": "11/17/17",
    "End Date": "11/17/17",
    "Subject": "p1",
    "Box": "1",
    "Start Time": " 9:31:20",
    "End Time": "10:40:00",
    "MSN": "task",
}


@pytest.fixture
def rig():
    """Builds a rig: by default `time.code` in A, in seconds."""

    def build(codes=None, **data):
        usual = {"layout": "time.code", "array": "A", "unit": 1}
        return Rig(data=Data(codes=codes or {}, **usual | data))

    return build


@pytest.fixture
def med_file(tmp_path):
    """Writes a Med-PC file with these arrays."""

    def write(name="!data", header=None, **arrays):
        text = medpc.session_text(HEADER | (header or {}), {"Z": 1}, arrays)
        (tmp_path / name).write_bytes(medpc.file_content(name, [text]))
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def simulated():
    protocol = chamber.protocol("horner-staddon-1987-exp1", {"end.rewards": 3})
    return chamber.simulate(protocol, birds=2, sessions=2, seed=1, engine="simpy")


@pytest.fixture
def same():
    """Asserts that two runs have the very same tables."""
    from pandas.testing import assert_frame_equal

    def check(got, expected):
        assert got.record == expected.record
        names = ["events", "trials", "sessions"]
        for name in names[names.index(got.record) :]:
            assert_frame_equal(getattr(got, name), getattr(expected, name), check_exact=True)
        assert [h["synthetic"] for h in got.headers] == [h["synthetic"] for h in expected.headers]

    return check
