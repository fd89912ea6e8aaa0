"""`chamber.read`. It adds to `io.read` the one thing that needs a program to be run."""

from pathlib import Path

from chamber.io import read as files
from chamber.io.find import Paths
from chamber.io.formats.medpc.starting_rig import Draft
from chamber.io.rig.file import Rig
from chamber.io.run import Run
from chamber.io.stored_runs import RawRun


def read(path: Paths, rig: str | Path | Rig | None = None, skip_damaged: bool = False) -> Run:
    """Read a file, a folder, a glob, or a list of them.

    They may be our own logs and conversions, Med-PC, pyControl or FED3 files, or tables of events
    or trials. `rig` is the rig file that says what a real rig's codes mean. Files that are no logs
    are passed over, and so are damaged logs with `skip_damaged`. `run.left_out` names them.

    For Med-PC files with no rig file, `run.starting_rig` is the text of one to confirm.
    """
    run = files.read(path, rig, skip_damaged)
    if isinstance(run, RawRun):
        run.learn = _learn
    return run


def _learn(program: Path) -> Draft:
    from chamber.checking.saved.learn import learn_rig

    learned = learn_rig(program)
    origin = "Learnt by running the program: confirm each code, and fill in any that is empty."
    return Draft(learned.data, origin, learned.units, learned.notes)
