"""The tables of a rig file that say how to run a program: its ports, and what the operator does."""

import re
from difflib import get_close_matches
from typing import Annotated, Any, NamedTuple, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from chamber.config.settings import Settings
from chamber.config.units import Duration
from chamber.core.ports import COLOURS, PORTS, UNLIT, WHITE

MAGAZINE = "magazine"
"""An input that the animal makes by collecting its food, or when the program waits for it."""
EXPERIMENTER = "experimenter"
"""An input that only a person works, such as a switch for a free reward."""
FEEDERS = ("hopper", "pellet")
SHOCK = "shock"
LONGEST_NAME = 40

_PORT_NAME = re.compile(rf"[\w -]{{1,{LONGEST_NAME}}}")
_FEEDER = re.compile(r"(hopper|pellet)(?: (\d{1,9}\.?\d*|\.\d+))?")
_TRIALS = {
    "REWARD": "reward",
    r"S\.S\.(\d{1,4}),?S(\d{1,4})": "S.S.{} S{}",
    r"#?Z(\d{1,2})": "Z{}",
    r"OUTPUT(\d{1,4})": "output {}",
}


class Output(NamedTuple):
    name: str
    """A port of the chamber, or one of the `FEEDERS`."""
    colour: int = WHITE
    """UNLIT for a lever that extends."""
    amount: float | None = None
    """Of one pulse of a feeder. None for a hopper whose amount is its seconds on."""


def output(text: str, inputs: list[str]) -> Output:
    """Parse an output such as "left red", "left lever" or "pellet 45", given the rig's `inputs`."""
    if feeder := _FEEDER.fullmatch(text):
        usual = 1.0 if feeder[1] == "pellet" else None
        return Output(feeder[1], amount=float(feeder[2]) if feeder[2] else usual)
    name, _, last = text.rpartition(" ")
    if name and last in COLOURS[:UNLIT]:
        return Output(name, COLOURS.index(last))
    return Output(name, UNLIT) if last == "lever" and name in inputs else Output(text)


def _name(text: str) -> str:
    text = " ".join(text.lower().split())
    if not (_PORT_NAME.fullmatch(text) or _FEEDER.fullmatch(text)):
        raise ValueError('should be a short name, such as "left", "left red" or "hopper"')
    return text


def _numbered(table: dict[str, Any]) -> dict[str, Any]:
    for key in table:
        if not re.fullmatch("[1-9][0-9]{0,3}", key):
            raise ValueError(f"'{key}' should be a port's number, such as 1")
    return table


def _trial(text: str) -> str:
    for pattern, spelling in _TRIALS.items():
        if found := re.fullmatch(pattern, "".join(text.upper().split())):
            return spelling.format(*map(int, found.groups()))
    raise ValueError('should be "reward", or like "S.S.2 S3", "Z4" or "output 5"')


_Ports = Annotated[dict[str, Annotated[str, AfterValidator(_name)]], AfterValidator(_numbered)]
_Moment = Annotated[Duration, Field(gt=0, le=600)]
_Port = Annotated[int, Field(ge=1, le=9999)]


def _step(value: object) -> int | str:
    if not re.fullmatch(r"[1-9]\d{0,3}|K([1-9]\d?|100)", text := str(value).strip().upper()):
        raise ValueError('should be an input\'s number, or a K-pulse such as "K1"')
    return int(text) if text.isdecimal() else text


_Step = Annotated[int | str, BeforeValidator(_step)]


class Running(Settings):
    """The `[program]` table."""

    resolution: Annotated[Duration, Field(description="One tick of this installation")] = 0.01
    box: Annotated[_Port, Field(description="The value of BOX")] = 1
    trial: Annotated[str, AfterValidator(_trial), Field(description="What starts one")] = "reward"
    variables: Annotated[dict[str, str], Field(description="Expressions to log, by name")] = {}
    states: Annotated[list[int], Field(description="State sets whose states are logged")] = []
    level: Annotated[
        dict[str, _Moment],
        AfterValidator(_numbered),
        Field(description="Inputs in level mode, and how long a response holds each"),
    ] = {}
    active_low: Annotated[list[_Port], Field(description="Outputs that work while OFF")] = []
    collect: Annotated[_Moment, Field(description="From food or a cue to a head entry")] = 1.0
    pellet_gap: Annotated[_Moment, Field(description="At most, within one reward")] = 1.0


class Pulse(Settings):
    k: Annotated[int, Field(ge=1, le=100)]
    at: Annotated[Duration, Field(description="After START")] = 0.0


class Operator(Settings):
    """The `[operator]` table. The steps come in this order."""

    set: Annotated[dict[str, float], Field(description="By alias, or such as A(3)")] = {}
    test: Annotated[
        list[_Step], Field(max_length=100, description='Inputs worked by hand, or such as "K1"')
    ] = []
    start: Annotated[bool, Field(description="Whether START is sent")] = True
    pulses: list[Pulse] = []
    stop: Annotated[Annotated[Duration, Field(gt=0)] | None, Field(description="By hand")] = None
    pause: Annotated[_Moment, Field(description="Before each step up to START")] = 1.0


class Wiring(Settings):
    """All that it takes to run a program."""

    program: Running = Running()
    inputs: _Ports = {}
    outputs: _Ports = {}
    operator: Operator = Operator()

    @field_validator("inputs")
    @classmethod
    def _can_be_worked(cls, inputs: dict[str, str]) -> dict[str, str]:
        for number, name in inputs.items():
            if name == "house" or _FEEDER.fullmatch(name):
                raise ValueError(f'{number} cannot be "{name}"; a head entry is "{MAGAZINE}"')
        return inputs

    @field_validator("outputs")
    @classmethod
    def _are_spelt_right(cls, outputs: dict[str, str], info: ValidationInfo) -> dict[str, str]:
        """Refuse an output whose last word looks like a slip for a colour or for "lever".

        Otherwise "top whte" would be a light of its own, and the top key always available.
        """
        ports, words = ["house", *info.data.get("inputs", {}).values()], [*COLOURS[:UNLIT], "lever"]
        for number, text in outputs.items():
            name, _, last = text.rpartition(" ")
            if name in ports and text not in ports and last not in words:
                for close in get_close_matches(last, words, n=1, cutoff=0.8):
                    raise ValueError(
                        f'{number} is "{text}"; did you mean "{name} {close}"? '
                        "If it is a light of its own, give it a name less like that"
                    )
        return outputs

    @model_validator(mode="after")
    def _level_inputs_exist(self) -> Self:
        for number in self.program.level:
            if number not in self.inputs:
                raise ValueError(f"program.level has input {number}, which [inputs] does not name")
        return self

    @property
    def keys(self) -> dict[int, str]:
        """The inputs that are the animal's keys, levers and pokes."""
        inputs = self.inputs.items()
        return {
            int(number): name for number, name in inputs if name not in (MAGAZINE, EXPERIMENTER)
        }

    @property
    def wired_outputs(self) -> dict[int, Output]:
        inputs = list(self.inputs.values())
        return {int(number): output(text, inputs) for number, text in self.outputs.items()}

    def ports(self, stimuli: list[str]) -> dict[str, list[str]]:
        """List the keys and lights that a chamber must add for this rig and these `stimuli`."""
        keys = [name for name in self.keys.values() if name not in PORTS]
        names = [each.name for each in self.wired_outputs.values()] + stimuli
        lights = [name for name in names if name not in (*PORTS, *FEEDERS, *keys)]
        return {"keys": list(dict.fromkeys(keys)), "lights": list(dict.fromkeys(lights))}
