"""What the names of a program's constants suggest. Nothing else says what a port is wired to."""

import re
from collections.abc import Iterable

from chamber.controllers.medstate.language.tree import Command, Input, Number, Program, every
from chamber.core.box.setup import MOST_KEYS, MOST_LIGHTS
from chamber.core.ports import COLOURS, UNLIT
from chamber.io.rig.wiring import LONGEST_NAME, MAGAZINE, SHOCK, output

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_SIDES = {"left": r"left|^l\b", "right": r"right|^r\b", "top": r"cent(er|re|ral)|middle|^top"}
_LIGHT = r"light|lamp|\bled\b|cue|stim"
_PELLET = r"pellet|\bpel$|reward( \d+)?$"
_HOPPER = r"hopper|feeder|food|grain|dipper|pump|sipper|dispenser"
_HEAD_ENTRY = r"mag|head|recep|tray|trough|\bpe\b|entry|" + _PELLET + "|" + _HOPPER
_UNSEEN = r"fan|infrared|ttl|camera|video|rec\b"


def _words(name: str) -> str:
    """The name `Out_LeftLight` is "left light"."""
    words = [word.lower() for word in _WORDS.findall(name.replace("+", "Plus"))]
    return " ".join(word for word in words if word not in ("in", "inp", "input", "out", "output"))


def _side(words: str) -> str | None:
    return next((side for side, pattern in _SIDES.items() if re.search(pattern, words)), None)


def _feeder(words: str) -> str | None:
    if re.search(_LIGHT + "|lever", words):
        return None
    if re.search(_PELLET, words):
        return "pellet"
    return "hopper" if re.search(_HOPPER, words) else None


def proposed_rig(program: Program) -> str:
    """A rig file, for its user to check."""
    keys: dict[str, str] = {}
    lines = ["[program]", 'resolution = "10 ms"', "", "[inputs]"]
    awaited = [each.value for each in every(Input, program.state_sets) if each.kind == "R"]
    for number, name in _named(awaited).items():
        words = _words(name) or f"input {number}"
        keys[words] = _input(words, keys)
        lines.append(_line(number, keys[words], name, left_out=len(keys) > MOST_KEYS))
    lines += ["", "[outputs]"]
    for count, (number, name) in enumerate(sorted(_outputs(program, keys).items()), len(keys)):
        words = _words(name)
        left_out = not words or count >= MOST_LIGHTS or bool(re.search(_UNSEEN, words))
        lines.append(_line(number, _output(words, keys), name, left_out))
    return "\n".join(lines) + "\n"


def _named(ports: Iterable[object]) -> dict[int, str]:
    numbers = [port for port in ports if isinstance(port, Number) and 1 <= port.value <= 999]
    return {round(port.value): port.name for port in sorted(numbers)}


def _line(number: int, meaning: str, name: str, left_out: bool) -> str:
    entry = f'{number} = "{meaning}"'
    line = f"{entry:24} # ^{name}" if name else entry
    return f"# {line}" if left_out else line


def _input(words: str, keys: dict[str, str]) -> str:
    """`keys` are the inputs' names so far, by the words of their constants."""
    if re.search(_HEAD_ENTRY, words) and "lever" not in words:
        return MAGAZINE
    side = _side(words)
    return side if side and side not in keys.values() else words[:LONGEST_NAME].strip()


def _outputs(program: Program, keys: dict[str, str]) -> dict[int, str]:
    """Those that the program turns on, and the lights of keys that it leaves dark throughout."""

    def switches(name: str) -> str:
        return output(_output(_words(name), keys), list(keys.values())).name

    commands = every(Command, program.state_sets)
    used = _named(each.arguments[0] for each in commands if each.word in ("ON", "LOCKON"))
    dark = set(keys.values()) - set(map(switches, used.values()))
    constants = [each for each in program.constants.values() if isinstance(each, Number)]
    lights = [each for each in constants if "light" in each.name.lower()]
    return _named(each for each in lights if switches(each.name) in dark) | used


def _output(words: str, keys: dict[str, str]) -> str:
    if feeder := _feeder(words):
        return feeder
    if "shock" in words:
        return SHOCK
    if re.search(r"house|chamber|^hl$|box light", words):
        return "house"
    for worked, key in keys.items():
        if key != MAGAZINE and (worked == words or key == _side(words)):
            if "lev" in words + worked and not re.search(_LIGHT, words):
                return f"{key} lever"
            if worked == words or not re.search(r"lev|resp|poke|hopper", words + worked):
                colours = [each for each in COLOURS[:UNLIT] if each in words.split()]
                return f"{key} {colours[0]}" if colours else key
            break
    return words[:LONGEST_NAME].strip()
