"""Schedules as a Method section writes them: "VI 60 s", "FR 10", "FI 1 min LH 5 s"."""

import re
from dataclasses import dataclass
from math import log
from typing import Any

from chamber.config.errors import InputError
from chamber.config.units import LONGEST, seconds

LONGEST_TEXT = 20_000
MOST_STEPS = 1000
MOST_PECKS = 10**6
LONGEST_SEQUENCE = 10

EXAMPLES = {
    "CRF": '"CRF"',
    "EXT": '"EXT"',
    "FR": '"FR 10"',
    "VR": '"VR 10", "VR 10, 20 steps" or "VR [2, 10, 18]"',
    "RR": '"RR 10"',
    "PR": '"PR 5", "PR 2 from 1", "PR [1, 2, 4, 8]" or "PR Richardson-Roberts"',
    "FI": '"FI 30 s" or "FI 30 s LH 2 s"',
    "VI": '"VI 60 s", "VI 60 s, 20 steps", "VI 60 s LH 2 s", "VI [5, 20, 65] s" or '
    '"VI yoked to P3"',
    "RI": '"RI 60 s" or "RI 60 s LH 2 s"',
    "FT": '"FT 30 s"',
    "VT": '"VT 30 s", "VT 30 s, 20 steps", "VT [5, 20, 65] s" or "VT yoked to P3"',
    "RT": '"RT 30 s"',
    "DRL": '"DRL 10 s" or "DRL 10 s LH 2 s"',
    "DRH": '"DRH 0.5 s" or "DRH 5 in 2 s"',
    "DRO": '"DRO 10 s"',
    "Lag": '"Lag 1" or "Lag 5 of 8 pecks"',
    "Percentile": '"Percentile 75 of last 19" or "Percentile 25 of last 19, shorter"',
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
_LIST = r"\[(?P<values>[^]]*)\]"
_ORDER = r"(?P<in_order>,? in order)?"
_UNIT = r"(?: ?(?P<unit>[a-z]+?))??"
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
    "Lag": r"(?P<last>\d+)(?:(?: of|,) (?P<pecks>\d+) (?:pecks?|responses?))?",
    "Percentile": rf"(?P<percentile>{_NUMBER}) of (?:the )?last (?P<last>\d+)"
    r"(?:,? longer|(?P<shorter>,? shorter))?",
}
_LIST_FORMS = {
    "VR": _LIST + _ORDER,
    "PR": _LIST,
    "VI": _LIST + _UNIT + _ORDER + _HOLD,
    "VT": _LIST + _UNIT + _ORDER,
}
_BOUNDS = {
    "steps": (2, MOST_STEPS, "have {} steps"),
    "last": (1, MOST_STEPS, "look back over the last {}"),
    "percentile": (1, 99, "have a percentile of {}"),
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
    last: float = 0
    percentile: float = 0
    shorter: bool = False
    values: tuple[float, ...] = ()
    in_order: bool = False
    partner: str = ""

    def __str__(self) -> str:
        if self.partner:
            return f"{self.kind} yoked to {self.partner}"
        if self.kind == "PR" and not (self.pecks or self.values):
            return "PR Richardson-Roberts"
        is_lag = self.kind == "Lag"
        parts = [
            (", ".join(map(_plain, self.values)), " [{}]" if self.kind[-1] == "R" else " [{}] s"),
            (_plain(self.percentile), " {} of last"),
            (_plain(self.last), " {}"),
            (_plain(self.pecks), " of {} pecks" if is_lag else " {} in" if self.time else " {}"),
            (_plain(self.time), " {} s"),
            (_plain(self.first), " from {}"),
            (_plain(self.steps), ", {} steps"),
            (self.in_order, " in order"),
            (self.shorter, ", shorter"),
            (_plain(self.hold), " LH {} s"),
        ]
        given = (form.format(value) for value, form in parts if value and value != "0")
        return self.kind + "".join(given)


def read_terms(text: str) -> Terms:
    """Read a schedule's text, however it is spaced, hyphenated or spelt out."""
    if len(text) > LONGEST_TEXT:
        raise InputError(f"is too long for a schedule: over {LONGEST_TEXT:,} characters")
    text, *partner = re.split(r"(?i) yoked to ", " ".join(text.split()), maxsplit=1)
    plain = " ".join(re.sub(r"[(_]|(?<! )[-\u2010-\u2013]", " ", text.lower()).split())
    plain = plain.replace(")", "")
    plain = re.sub("['\u2032]", " min", re.sub('["\u2033]', " s", plain))
    for words, letters in _SPELT_OUT.items():
        plain = re.sub(words, letters, plain)
    kind = next((kind for kind in EXAMPLES if plain.startswith(kind.lower())), None)
    if kind is None:
        raise InputError(f'should be a schedule such as "VI 60 s": {", ".join(EXAMPLES)}')
    rest = plain[len(kind) :].strip()
    if partner:
        if rest or kind not in ("VI", "VT"):
            raise InputError('should be written like "VI yoked to P3" or "VT yoked to P3"')
        return Terms(kind, partner=partner[0])
    form = next(form for kinds, form in _FORMS.items() if kind in kinds.split())
    match = re.fullmatch(_LIST_FORMS.get(kind, form) if rest.startswith("[") else form, rest)
    if not match:
        raise InputError(f"should be written like {EXAMPLES[kind]}")
    return _terms(
        kind, {name: text for name, text in match.groupdict().items() if text is not None}
    )


def _terms(kind: str, texts: dict[str, str]) -> Terms:
    given: dict[str, Any] = {flag: bool(texts.pop(flag, "")) for flag in ("in_order", "shorter")}
    if "values" in texts:
        given["values"] = _values(kind, texts.pop("values"), texts.pop("unit", "s"))
    given |= {name: _term(name, text) for name, text in texts.items()}
    terms = Terms(kind, **given)
    if kind == "DRH" and not 2 <= (terms.pecks or 2) <= MOST_STEPS:
        raise InputError(f"should ask for 2 to {MOST_STEPS:,} pecks")
    if kind == "Lag" and terms.pecks > LONGEST_SEQUENCE:
        raise InputError(f"should have sequences of at most {LONGEST_SEQUENCE} pecks")
    return terms


def _values(kind: str, text: str, unit: str) -> tuple[float, ...]:
    """Read a list of pecks or of times. A time with no unit of its own takes the list's."""
    items = [item.strip() for item in text.rstrip(", ").split(",")]
    counts = kind[-1] == "R"
    if not all(re.fullmatch(r"\d+" if counts else _TIME, item) for item in items):
        what = "whole numbers" if counts else "times"
        raise InputError(f"should have {what} between its brackets, with commas between them")
    if len(items) > MOST_STEPS:
        raise InputError(f"should list at most {MOST_STEPS:,} values")
    if counts:
        return tuple(_term("pecks", item) for item in items)
    return tuple(_term("time", item if item[-1].isalpha() else f"{item} {unit}") for item in items)


def _term(name: str, text: str) -> float:
    if name in ("time", "hold"):
        try:
            time = round(float(seconds(text)), 6)
        except ValueError as error:
            raise InputError(f"has a time that {error}") from None
        if not 0 < time <= LONGEST:
            raise InputError("should have times above 0 s, and of at most 100 days")
        return time
    least, most, words = _BOUNDS.get(name, (1, MOST_PECKS, "have {} pecks"))
    if not least <= float(text) <= most:
        raise InputError("should " + words.format(f"{least} to {most:,}"))
    return round(float(text), 6)


def _plain(number: float) -> str:
    return f"{number:.6f}".rstrip("0").removesuffix(".")


def fleshler_hoffman(mean: float, steps: int) -> list[float]:
    """Return the means of `steps` equally likely slices of an exponential distribution."""

    def n_log_n(n: int) -> float:
        return n * log(n) if n else 0.0

    return [mean * (1 + log(steps) + n_log_n(n - 1) - n_log_n(n)) for n in range(steps, 0, -1)]


def even_ratios(mean: float, steps: int) -> list[float]:
    """Return whole numbers spread evenly from 1 to 2 * mean - 1. Their mean is exact."""
    last = steps - 1
    return [mean + round((mean - 1) * (2 * step - last) / last) for step in range(steps)]
