"""What a session leaves besides its log: Med-PC's data file, and remarks on the program."""

from collections.abc import Callable
from functools import partial

from chamber.controllers.medstate.findings import unsaved
from chamber.controllers.medstate.language.tree import OPEN_RULE, SAVING_STOPS, Program, Remark
from chamber.controllers.medstate.machine.machine import Machine
from chamber.controllers.medstate.machine.memory import Memory
from chamber.core.box.panel import Record
from chamber.io.formats import medpc

SUFFIX = ".medpc"

# What we do in these cases is our choice, so a run that meets one says so.
_ASSUMED = {
    "array-overflow": "; we read 0 and drop the write, which Med-PC may not",
    "negative-subscript": "; we read 0 and drop the write, which Med-PC may not",
    "division-by-zero": "; we take the result to be 0, which Med-PC may not",
}
_QUIET = ("rounded-time", "food-amount")
"""Left to `chamber check`: the run is right in spite of them."""


def record(machine: Machine, file: str, subject: str, with_file: bool) -> Record:
    memory, stop = machine.memory, machine.stop
    trace = memory.close_trace(stopped=bool(stop))
    remarks = [*memory.program.remarks, *memory.remarks.values()]
    # An operator who stops a box, or finds it stopped with its data held, saves the data.
    kept = stop is None or stop.to in (*SAVING_STOPS, "STOPABORT")
    if stop and not kept and memory.flushed is None:
        remarks.append(unsaved(stop))
    saved = memory.saved() if kept else memory.flushed
    notes = {
        "stop": stop._asdict() if stop else None,
        "remarks": [remark._asdict() for remark in remarks],
        "unvisited": [state.line for each in machine.sets for state in each.unvisited],
    }
    warnings = [_warning(remark, file) for remark in remarks if remark.name not in _QUIET]
    writers: dict[str, Callable[[], bytes]] = {}
    if saved and with_file:
        writers[SUFFIX] = partial(_data_file, memory.program, _header(memory, file, subject), saved)
    return Record({"med_pc": notes}, warnings, saved or {}, writers, machine.busy_ticks, trace)


def _warning(remark: Remark, file: str) -> str:
    doubt = " (what Med-PC does here is not known)" if remark.name == OPEN_RULE else ""
    return f"{file}, line {remark.line}: {remark.text}{_ASSUMED.get(remark.name, doubt)}"


def _header(memory: Memory, file: str, subject: str) -> dict[str, str]:
    header = medpc.clock_fields(memory.started, memory.wall_clock())
    if memory.program.four_digit_years:
        for edge, moment in ("Start", memory.started), ("End", memory.wall_clock()):
            header[f"{edge} Date"] = f"{moment:%m/%d/%Y}"
    name = file.rpartition(".")[0] or file
    return header | {
        "Subject": subject,
        "Experiment": medpc.SYNTHETIC,
        "Group": "0",
        "Box": str(memory.box),
        "MSN": " ".join(name.split()).encode(medpc.ENCODING, "replace").decode(medpc.ENCODING),
    }


def _data_file(
    program: Program, header: dict[str, str], saved: dict[str, list[float] | float]
) -> bytes:
    text = medpc.session_text(
        header,
        {letter: value for letter, value in saved.items() if not isinstance(value, list)},
        {letter: value for letter, value in saved.items() if isinstance(value, list)},
        columns=program.columns,
        width=program.width,
        decimals=program.decimals,
    )
    return medpc.file_content(header["Subject"], [text])
