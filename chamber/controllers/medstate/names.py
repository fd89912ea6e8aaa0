"""What the names of a program's constants suggest that its ports are wired to."""

import re

from chamber.core.ports import COLOURS, UNLIT
from chamber.io.rig.wiring import EXPERIMENTER, LONGEST_NAME, MAGAZINE, SHOCK

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_FILLERS = ("in", "inp", "input", "out", "output")
_SIDES = {
    "left": r"left|^l(\b|l\b|lev|cue|light|key)|(lever|key) l$",
    "right": r"\bright|^r(\b|l\b|lev|cue|light|key)|(lever|key) r$",
    "top": r"cent(er|re|ral)|middle|^top",
}
_LIGHT = r"light|lite|lamp|\bled\b|cue|stim"
_LEVER = r"lev\w*|\bbar\b|\blp\b|^[lr]l\b|press\w*"
_PELLET = r"pellet|\bpel$|(reward|reinf\w*|^rft?|^sr)( \d+)?$"
_HOPPER = r"hopper|feed|food|grain|dipper|pump|sipper|dispenser|infus|syringe"
_FLUID = r"\bsuc(rose)?\b|water|liquid|milk|juice|ethanol"
_HEAD_ENTRY = rf"mag|head|recep|tray|trough|cup|\b[ph]e\b|entry|{_PELLET}|{_HOPPER}"
_WORKING = r"retract|extend|operate|insert|resp\w*"
_POKE = r"poke|\bport|^np\b|beam"
_BY_HAND = r"manual|\bman ?(switch|rew)|\bhand|experimenter|remote|shap(e|ing)"
_UNSEEN = r"fan|infrared|ttl|camera|video|rec\b|laser|tdt|sync|plexon"


def _words(name: str) -> str:
    """Return a name in plain words: `Out_LeftLight` is "left light"."""
    words = [word.lower() for word in _WORDS.findall(name.replace("+", "Plus"))]
    return " ".join(word for word in words if word not in _FILLERS)[:LONGEST_NAME].strip()


def _side(words: str) -> str | None:
    return next((side for side, pattern in _SIDES.items() if re.search(pattern, words)), None)


def sounds_like_an_input(name: str) -> bool:
    return bool(re.search(rf"{_LEVER}|key|lick|{_POKE}", _words(name)))


def is_unseen(name: str) -> bool:
    """Whether an output is equipment that means nothing to the animal, such as a camera."""
    return bool(re.search(_UNSEEN, _words(name)))


def is_any_feeder(name: str) -> bool:
    """Whether an output gives food, by a name that suits a hopper and a dispenser alike."""
    words = _words(name)
    return bool(re.search(r"feed|food|reward|reinf", words)) and not re.search(_LIGHT, words)


def input_meanings(names: dict[int, str]) -> dict[int, str]:
    """Return what each input is, in a rig file's words, from its constant's name."""
    named = {port: _words(name) or f"input {port}" for port, name in names.items()}
    meanings: dict[int, str] = {}
    for port, words in named.items():
        side = _side(words)
        if re.search(_BY_HAND, words):
            meanings[port] = EXPERIMENTER
        elif re.search(_HEAD_ENTRY, words) and not re.search(f"{_LEVER}|lick", words):
            meanings[port] = MAGAZINE
        else:
            taken = [*meanings.values(), "house", None]
            meanings[port] = next(n for n in (side, words, f"input {port}") if n and n not in taken)
    pokes = [port for port, words in named.items() if re.search(_POKE, words)]
    if len(pokes) == 1 and MAGAZINE not in meanings.values():
        beside_levers = any(re.search(f"{_LEVER}|key", words) for words in named.values())
        if beside_levers or named[pokes[0]] == "port":
            meanings[pokes[0]] = MAGAZINE
    return meanings


def output_meaning(name: str, keys: dict[str, str]) -> str:
    """Return what an output is. `keys` are the rig's keys, by the names of their constants."""
    words = _words(name)
    if "shock" in words:
        return SHOCK
    if re.search(r"house|chamber|^hl$|box light", words):
        return "house"
    if not re.search(f"{_LIGHT}|{_LEVER}", words):
        if re.search(_PELLET, words):
            return "pellet"
        if re.search(f"{_HOPPER}|{_FLUID}", words):
            return "pellet" if "dispenser" in words else "hopper"
    for constant, key in keys.items():
        worked = _words(constant)
        both = f"{words} {worked}"
        if worked == words or key == _side(words) or _extends(words, worked, len(keys)):
            if re.search(_LEVER, both) and not re.search(_LIGHT, words):
                return f"{key} lever"
            if worked == words or not re.search(f"{_LEVER}|resp|poke|hopper", both):
                colours = [each for each in COLOURS[:UNLIT] if each in words.split()]
                return f"{key} {colours[0]}" if colours else key
            break
    return words


def _extends(output: str, key: str, keys: int) -> bool:
    """Whether an output such as "retract active lever" is the mechanism of a lever."""
    ours, theirs = (re.sub(f"{_LEVER}|{_WORKING}", "", each).split() for each in (output, key))
    return "lev" in output and (ours == theirs or (keys == 1 and not _side(output)))
