"""Inline Pascal. Calls of a device's routines are understood; nothing else is."""

import re

from chamber.controllers.medstate.language.text import Mistake

_DEVICE_ROUTINES = re.compile(
    r"InitANL\w+|Set(Apparatus|Freq|Amp|RF|Dur|ClickFreq)|On(Freq|Amp|Dur)|ToneOff|Click(On|Off)"
    r"|Shock(On|Off)?|ShowCommand|ConnectToVMEx|WriteEventVM|DisconnectVM",
    re.IGNORECASE,
)
_TEXT_OR_COMMENT = re.compile(r"('[^'\n]*')|\{[^{}]*\}|\\.*")
_CALL = re.compile(r"([A-Za-z]\w*)\s*(?:\(([^:]*)\))?", re.ASCII)


def calls(pascal: str, line: int) -> list[tuple[str, str]]:
    """Each routine that `pascal` calls, and its first argument after `MG, BOX`, as MedState."""
    found = []
    plain = _TEXT_OR_COMMENT.sub(lambda match: "''" if match[1] else " ", pascal.strip("~"))
    for statement in filter(None, map(str.strip, plain.split(";"))):
        call = _CALL.fullmatch(statement)
        arguments = "".join((call[2] or "").split()).upper().split(",") if call else []
        # Every driver takes MG first. Any other routine might change the program's variables.
        to_driver = arguments[:1] == ["MG"]
        if not call or not (to_driver or _DEVICE_ROUTINES.fullmatch(call[1])):
            raise Mistake(
                line,
                f"the inline Pascal `{' '.join(statement.split())[:60]}` is not supported: "
                "only calls of a device's routines are",
            )
        value = arguments[2] if to_driver and len(arguments) > 2 else ""
        found.append((call[1], value.replace("[", "(").replace("]", ")")))
    return found
