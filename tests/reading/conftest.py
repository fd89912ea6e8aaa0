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


@pytest.fixture
def lab(tmp_path):
    """Writes a lab's files and its rig file, and reads the folder. A workbook is given by tab."""

    def read(files, rig=None, **options):
        for name, content in files.items():
            (file := tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, dict):
                _write_workbook(file, content)
            else:
                file.write_bytes(content if isinstance(content, bytes) else content.encode())
        if rig is not None:
            (tmp_path / "rig.toml").write_text(rig)
        return chamber.read(tmp_path / "data", rig and tmp_path / "rig.toml", **options)

    return read


def _write_workbook(file, tabs):
    book = pytest.importorskip("openpyxl").Workbook()
    for name, rows in tabs.items():
        tab = book.create_sheet(name)
        for row in rows:
            tab.append(row)
    book.save(file)


@pytest.fixture
def med():
    """Returns the text of one Med-PC session."""

    def text(subject="p1", day=17, program="task", scalars=None, header=None, **arrays):
        dates = dict.fromkeys(["Start Date", "End Date"], f"11/{day:02}/17")
        fields = HEADER | dates | {"Subject": subject, "MSN": program} | (header or {})
        return medpc.session_text(fields, scalars or {}, arrays)

    return text
