"""What a check found, and the wording that the terminal and the page share."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from chamber.checking import phrases
from chamber.checking.evidence.awkward import affordable_seconds
from chamber.checking.evidence.phase import DryRun
from chamber.checking.findings import Finding
from chamber.checking.forecast import Forecast, Spread

_UNLEARNT = (
    " Most do not learn this task, and are correct only about as often as by chance: animals that "
    "learn it will earn more, or finish sooner."
)
_EXTRAPOLATED = (
    " Some ran only their first sessions, and the rest are taken to be alike: a bird that is still "
    "learning, or giving up, by then will differ from this."
)


@dataclass(frozen=True, repr=False)
class Result:
    name: str
    title: str
    source: str
    findings: list[Finding]
    """Errors, then warnings, then those that the protocol accepts."""
    forecast: Forecast
    method: list[str]
    assumed: list[str]
    first_trials: list[str]
    run: DryRun

    @property
    def errors(self) -> list[Finding]:
        return [f for f in self.findings if f.severity == "error" and not f.accepted]

    @property
    def warnings(self) -> list[Finding]:
        return [f for f in self.findings if f.severity == "warning" and not f.accepted]

    @property
    def ok(self) -> bool:
        return not self.errors


def verdict(result: Result) -> str:
    counts = [
        phrases.counted(len(found), noun) if found else f"no {noun}s"
        for noun, found in [("error", result.errors), ("warning", result.warnings)]
    ]
    if accepted := sum(finding.accepted for finding in result.findings):
        counts.append(f"{accepted} accepted")
    said = ", ".join(counts) + "."
    return phrases.sentence(said) if result.ok else f"Not ready to run: {said}"


def heading(finding: Finding) -> str:
    level = f"accepted {finding.severity}" if finding.accepted else finding.severity.upper()
    if not finding.phases:
        return f"{level} {finding.name}"
    first, *others = [f"'{phase}'" for phase in finding.phases]
    if not others:
        return f"{level} {finding.name}, in {first}"
    more = phrases.listed(others) if len(others) < 3 else f"{len(others)} other phases"
    return f"{level} {finding.name}, in {first} (also {more})"


def tried(run: DryRun) -> str:
    if not run.phases:
        return "With no rig file, the program was read but not run. Give one for a full check."
    traits = (probe.trait for evidence in run.phases for probe in evidence.awkward.values())
    said = f"Awkward birds tried: {', '.join(dict.fromkeys(traits))}."
    if (seconds := min(map(affordable_seconds, run.phases))) < inf:
        said += (
            " A session takes long to simulate, so most ran only its first "
            f"{phrases.time(seconds)}: "
            "a fault that needs one of them, later on, would be missed."
        )
    return said


def forecast_table(result: Result) -> list[list[str]]:
    """Headings, then a row for each phase. With no figures, it has no headings either."""
    phases, unit = result.forecast.phases, result.forecast.food_unit
    if not phases:
        return []
    names = [f"food ({unit})" if name == "food" else name for name in next(iter(phases.values()))]
    rows = [[phase, *map(_spread, figures.values())] for phase, figures in phases.items()]
    table = [["phase", *names], *rows]
    return table if len(result.run.phases) > 1 else [row[1:] for row in table]


def forecast_notes(forecast: Forecast) -> list[str]:
    total = "No plausible bird got through the study, so its length is unknown."
    if forecast.study:
        amounts = map(_spread, forecast.study.values())
        needs = (
            f"1 {unit}" if amount == "1" else f"{amount} {unit}s"
            for amount, unit in zip(amounts, ["session", "day", "box-hour"], strict=True)
        )
        total = f"Each bird needs {phrases.listed(needs)}."
    if not forecast.phases:
        return [total]
    birds = phrases.counted(len(forecast.birds), "plausible bird")
    basis = f"Figures are the median (range) of {birds}: {'; '.join(forecast.birds)}."
    if forecast.unlearnt:
        basis += _UNLEARNT
    if forecast.extrapolated:
        basis += _EXTRAPOLATED
    return [total, basis, *_disagreements(forecast)]


def _disagreements(forecast: Forecast) -> Iterator[str]:
    """Phases in which the same birds go hungry share a note, with the first one's figure."""
    alike: dict[tuple[str, ...], list[str]] = {}
    for phase, unfed in forecast.unfed.items():
        alike.setdefault((*unfed.birds, unfed.fed), []).append(phase)
    for phases in alike.values():
        unfed, names = forecast.unfed[phases[0]], phrases.listed(f"'{each}'" for each in phases)
        where = f" in {names}" if len(forecast.phases) > 1 else ""
        fed = "a bird that never pecks" if unfed.fed == "silent" else unfed.fed
        yield (
            f"Do not rely on these figures{where}: {phrases.listed(unfed.birds)} "
            f"{'go' if len(unfed.birds) > 1 else 'goes'} hungry, while {fed} gets "
            f"{phrases.counted(unfed.rewards, 'reward')} in a session. So the food can be earned, "
            "and the shortfall is the model's. Your animals may need training up to it too."
        )


def _spread(spread: Spread) -> str:
    median, low, high = (
        f"{value:,.0f}" if value >= 10 else f"{value:.2g}"
        for value in (spread.median, spread.low, spread.high)
    )
    return median if low == high else f"{median} ({low}-{high})"
