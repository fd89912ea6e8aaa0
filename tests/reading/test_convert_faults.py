"""Whatever goes wrong, a conversion is whole or absent, and says why in one line."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

import chamber
from chamber import InputError

FORMATS = ["csv", "parquet", "nwb", "medpc"]
pytestmark = pytest.mark.filterwarnings("ignore:left out")


@pytest.fixture
def convert(simulated, rig, tmp_path):
    pecks = rig({"120": "peck left"}, unit=0.01)
    return lambda to: chamber.convert(simulated, to, tmp_path / "out", pecks)


@pytest.mark.parametrize("to", FORMATS)
def test_a_full_disk(to, convert, tmp_path, monkeypatch):
    """A limit on a file's size fails its writes just as a full disk does."""
    resource = pytest.importorskip("resource")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, usual[1]))
    try:
        with pytest.raises(InputError, match="cannot be written: File too large"):
            convert(to)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert list(tmp_path.glob("out/*")) == []


@pytest.mark.parametrize("to", FORMATS)
def test_a_read_only_folder(to, convert, tmp_path, monkeypatch):
    def refuse(file, **options):  # a folder's mode stops neither root nor Windows
        raise PermissionError(errno.EACCES, "", str(file))

    monkeypatch.setattr(Path, "touch", refuse)
    with pytest.raises(InputError, match=r"out.*: cannot be written: Permission denied"):
        convert(to)
    assert list(tmp_path.glob("out/*")) == []


@pytest.mark.parametrize(
    ("to", "name"),
    [
        ("csv", "events.csv"),
        ("parquet", "tables.json"),
        ("nwb", "bird-2_session-002.nwb"),
        ("medpc", "bird-2_session-002.txt"),
    ],
)
def test_nothing_is_overwritten(to, name, convert, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("mine")
    with pytest.raises(InputError, match=f"{name}: already exists"):
        convert(to)
    assert [file.read_text() for file in tmp_path.glob("out/*")] == ["mine"]


def test_a_kill_leaves_nothing_that_reads(simulated, convert, tmp_path):
    simulated.save(tmp_path / "logs")
    script = (
        "import os, chamber, chamber.io.write_tables as summary\n"
        "summary.write_json = lambda *_: os._exit(9)  # once the tables are written\n"
        "chamber.convert('logs', 'csv', 'out')"
    )
    env = os.environ | {"PYTHONPATH": str(Path(chamber.__file__).parent.parent)}
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=env).returncode == 9
    with pytest.raises(InputError, match="out: is unfinished"):
        chamber.read(tmp_path / "out")
    with pytest.raises(InputError, match="was killed"):
        convert("csv")


def test_a_missing_extra_says_how_to_install_it(convert, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    monkeypatch.delitem(sys.modules, "chamber.io.formats.nwb_export", raising=False)
    (tmp_path / "a.nwb").write_bytes(b"")
    for attempt in lambda: convert("nwb"), lambda: chamber.read(tmp_path / "a.nwb"):
        with pytest.raises(InputError, match=r"pip install .*\[nwb\]"):
            attempt()
