"""Damaged files of every format give tables or an InputError that names them, and nothing else."""

import random
import re

import pytest

import chamber
from chamber import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CODES = {"100": "trial_start", "120": "peck left", "500": "reward 2", "020": "session_end"}
ODD = [b"", b"-1", b"1e308", b"9" * 30, b"nan", b"null", b"[]", b"{}", b'"', b"\n", b",", b"\xff"]
TEXTS = {
    "stripped": "1\n" * 6 + "r\n" * 4 + "1\n" * 6 + "0.3\n2\n" + "1\n" * 25 + "1.12\n" * 27,
    "tsv": 'time\ttype\tsubtype\tcontent\n1\tevent\tinput\t100\n2\tvariable\tprint\t{"n": 15}\n'
    "3.25\tinfo\tend_time\t2024-01-01\n",
    "txt": "I Start date : 2019/06/24 11:14:25\nE {'100': 1}\nD 15 1\nP 16 n:12\nV 17 x 34\n",
    "sheet": "subject,session,trial,choice,rewarded,dose\na,1,1,l,1,0.5\na,1,2,r,0,\nb,2,1,,0,1\n",
}


@pytest.fixture
def sample(request, tmp_path, med_file, rig):
    """A folder's files, and a function that reads the finest table from them."""
    kind, folder, rig = request.param, tmp_path / "sample", rig(CODES)
    folder.mkdir()
    source = med_file(A=[1.1, 2.12, 2.5, 3.1, 4.12, 5.02, 6.777])
    run = chamber.read(source, rig)
    if kind in TEXTS:
        (folder / "f").write_bytes(TEXTS[kind].encode())
    elif kind == "log":
        run.save(folder)
    elif kind == "trials":
        (tmp_path / "t.csv").write_text(TEXTS["sheet"])
        chamber.read(tmp_path / "t.csv").save(folder)
    else:
        chamber.convert(run, kind, folder, rig)

    def read():
        run = chamber.read(folder, rig)
        assert len(run.sessions) == len(run.headers)
        return getattr(run, run.record)

    unread = ("sessions", "trials") if kind in ("csv", "parquet") else ()
    return [file for file in sorted(folder.iterdir()) if file.stem not in unread], read


OURS = ["log", "csv", "parquet", "trials", "nwb"]


@pytest.mark.parametrize("sample", [*OURS, "medpc", *TEXTS], indirect=True)
def test_any_cell_may_be_damaged(sample):
    (files, read), rng, refused = sample, random.Random(1), 0
    for _ in range(40):
        file = rng.choice(files)
        whole = file.read_bytes()
        word = rng.choice([*re.finditer(rb"[\w.-]+", whole[:4000])])
        file.write_bytes(whole[: word.start()] + rng.choice(ODD) + whole[word.end() :])
        try:
            read()
        except InputError as error:
            assert str(file.parent) in str(error)
            refused += 1
        file.write_bytes(whole)
    assert refused


@pytest.mark.parametrize("zeros", [False, True], ids=["cut", "crashed"])
@pytest.mark.parametrize("sample", [*OURS, "medpc", "stripped", "tsv", "txt"], indirect=True)
def test_part_of_a_file_never_passes_for_the_whole(sample, zeros):
    """But for text with no mark of its end, cut at the end of a line, as the docs say."""
    files, read = sample
    right = read()
    for file in files:
        whole = file.read_bytes()
        marks_its_end = zeros or not whole.startswith((b"File:", b"I "))
        last = range(len(whole) - 8, len(whole))
        for size in [*range(0, len(whole), len(whole) // 6), *last]:
            if marks_its_end or not whole[:size].endswith((b"\r", b"\n")):
                file.write_bytes(whole[:size].ljust(len(whole) * zeros, b"\0"))
                try:
                    assert read().equals(right), whole[:size][-30:]
                except InputError as error:
                    assert str(file.parent) in str(error)
        file.write_bytes(whole)
