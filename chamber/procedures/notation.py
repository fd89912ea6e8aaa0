"""Schedules as a Method section writes them: "VI 60 s", "FR 10", "FI 1 min LH 5 s"."""

import re
from dataclasses import dataclass
from math import log

from chamber.config.errors import InputError
from chamber.config.units import LONGEST, seconds

LONGEST_TEXT = 200
MOST_STEPS = 1000
MOST_PECKS = 10**6

EXAMPLES = {
    "CRF": '"CRF"',
    "EXT": '"EXT"',
    "FR": '"FR 10"',
    "VR": '"VR 10" or "VR 10, 20 steps"',
    "RR": '"RR 10"',
    "PR": '"PR 5", "PR 2 from 1" or "PR Richardson-Roberts"',
    "FI": '"FI 30 s" or "FI 30 s LH 2 s"',
    "VI": '"VI 60 s", "VI 60 s, 20 steps" or "VI 60 s LH 2 s"',
    "RI": '"RI 60 s" or "RI 60 s LH 2 s"',
    "FT": '"FT 30 s"',
    "VT": '"VT 30 s" or "VT 30 s, 20 steps"',
    "RT": '"RT 30 s"',
    "DRL": '"DRL 10 s" or "DRL 10 s LH 2 s"',
    "DRH": '"DRH 0.5 s" or "DRH 5 in 2 s"',
    "DRO": '"DRO 10 s"',
}
_SPELT_OUT = {
    "continuous( reinforcement)?": "crf",
    "extinction": "ext",
    "limited hold": "lh",
    **{
        f"{manner} {measure}": manner[0] + measure[0]
        for manner in ("fixed", "variable", "random", "progressive")
        for measure in ("ratio", "interval", "time")
    },
}
_NUMBER = r"(?:\d+\.?\d*|\.\d+)"
_TIME = rf"{_NUMBER}(?: ?[a-z]+?)??"
_STEPS = r"(?:(?:, ?| )(?P<steps>\d+) ?(?:steps?|intervals?|values?))?"
_HOLD = rf"(?:,? ?lh ?(?P<hold>{_TIME}))?"
_FORMS = {
    "CRF EXT": "",
    "FR": r"(?P<pecks>\d+)",
    "VR": rf"(?P<pecks>\d+){_STEPS}",
    "RR": rf"(?P<pecks>{_NUMBER})",
    "PR": r"(?P<pecks>\d+)(?:,? from (?P<first>\d+))?|exponential|richardson (?:& |and )?roberts",
    "FI RI DRL": rf"(?P<time>{_TIME}){_HOLD}",
    "VI": rf"(?P<time>{_TIME}){_STEPS}{_HOLD}",
    "FT RT DRO": rf"(?P<time>{_TIME})",
    "VT": rf"(?P<time>{_TIME}){_STEPS}",
    "DRH": rf"(?:(?P<pecks>\d+)(?: pecks| responses)? in )?(?P<time>{_TIME})",
}


@dataclass(frozen=True)
class Terms:
    """What a schedule's text says. A term that it leaves out is 0."""

    kind: str
    pecks: float = 0
    time: float = 0
    steps: float = 0
    first: float = 0
    hold: float = 0

    def __str__(self) -> str:
        if self.kind == "PR" and not self.pecks:
            return "PR Richardson-Roberts"
        parts = [
            (self.pecks, " {} in" if self.time else " {}"),
            (self.time, " {} s"),
            (self.first, " from {}"),
            (self.steps, ", {} steps"),
            (self.hold, " LH {} s"),
        ]
        return self.kind + "".join(form.format(_plain(value)) for value, form in parts if value)


def read_terms(text: str) -> Terms:
    if len(text) > LONGEST_TEXT:
        raise InputError(f"is too long for a schedule: over {LONGEST_TEXT} characters")
    plain = " ".join(re.sub(r"[(_]|(?<! )[-\u2010-\u2013]", " ", text.lower()).split())
    plain = plain.replace(")", "")
    plain = re.sub("['\u2032]", " min", re.sub('["\u2033]', " s", plain))
    for words, letters in _SPELT_OUT.items():
        plain = re.sub(words, letters, plain)
    kind = next((kind for kind in EXAMPLES if plain.startswith(kind.lower())), None)
    if kind is None:
        raise InputError(f'should be a schedule such as "VI 60 s": {", ".join(EXAMPLES)}')
    form = next(form for kinds, form in _FORMS.items() if kind in kinds.split())
    match = re.fullmatch(form, plain[len(kind) :].strip())
    if not match:
        raise InputError(f"should be written like {EXAMPLES[kind]}")
    given = {name: _term(name, value) for name, value in match.groupdict().items() if value}
    if kind == "DRH" and not 2 <= given.get("pecks", 2) <= MOST_STEPS:
        raise InputError(f"should ask for 2 to {MOST_STEPS:,} pecks")
    return Terms(kind, **given)


def _term(name: str, text: str) -> float:
    if name in ("time", "hold"):
        try:
            time = round(float(seconds(text)), 6)
        except ValueError as error:
            raise InputError(f"has a time that {error}") from None
        if not 0 < time <= LONGEST:
            raise InputError("should have times above 0 s, and of at most 100 days")
        return time
    least, most, unit = (2, MOST_STEPS, "steps") if name == "steps" else (1, MOST_PECKS, "pecks")
    if not least <= float(text) <= most:
        raise InputError(f"should have {least} to {most:,} {unit}")
    return round(float(text), 6)


def _plain(number: float) -> str:
    return f"{number:.6f}".rstrip("0").removesuffix(".")


def fleshler_hoffman(mean: float, steps: int) -> list[float]:
    """The means of `steps` equally likely slices of an exponential distribution."""

    def n_log_n(n: int) -> float:
        return n * log(n) if n else 0.0

    return [mean * (1 + log(steps) + n_log_n(n - 1) - n_log_n(n)) for n in range(steps, 0, -1)]


def even_ratios(mean: float, steps: int) -> list[float]:
    """Whole numbers spread evenly from 1 to 2 * mean - 1. Their mean is exact."""
    last = steps - 1
    return [mean + round((mean - 1) * (2 * step - last) / last) for step in range(steps)]
