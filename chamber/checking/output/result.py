"""What a check found, and the wording that the terminal and the page share."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from chamber.checking import phrases
from chamber.checking.contingencies.compare import Difference, compare
from chamber.checking.contingencies.contingency import Contingency
from chamber.checking.evidence.awkward import affordable_seconds
from chamber.checking.evidence.phase import DryRun
from chamber.checking.evidence.settings import changed_settings
from chamber.checking.findings import Finding
from chamber.checking.forecast import Forecast, Spread
from chamber.protocols.program import PROPOSED
from chamber.protocols.protocol import Protocol

MOST_SETTINGS = 6
"""That are named as setting a phase apart."""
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
    """Errors, then warnings, then notes, then those that the protocol accepts."""
    contingencies: list[Contingency]
    """What each phase was measured to do."""
    against: str
    """The name of the protocol that it was held against, if any."""
    differences: list[Difference] | None
    forecast: Forecast
    method: list[str]
    assumed: list[str]
    first_trials: list[str]
    protocol: Protocol
    runs: list[DryRun]
    """One for each design under `[birds]`."""

    @property
    def run(self) -> DryRun:
        return self.runs[0]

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
    said = phrases.sentence(said) if result.ok else f"Not ready to run: {said}"
    if PROPOSED in result.assumed:
        said += " With no rig file, it ran on the proposed one: check that, and give it as --rig."
    return said


def difference_lines(result: Result) -> list[str]:
    return [str(each) for each in result.differences or []] or ["No difference was found."]


def described(result: Result) -> dict[str, list[str]]:
    """Return each phase's measured lines. A later phase has only those unlike the first's."""
    phases: dict[str, list[Contingency]] = {}
    for found in result.contingencies:
        if found.about != "saved":
            phases.setdefault(found.phase, []).append(found)
    if not phases:
        return {}
    (name, first), *later = phases.items()
    lines = {name: _grouped(first)}
    declared = {each.label: each.phase for run in result.runs for each in run.phases}
    for phase, own in later:
        changes = list(compare(first, own))
        headings = {each.heading for each in changes}
        settings = list(changed_settings(declared[name], declared[phase]))
        if settings and not any(each.stimulus for each in changes):  # too small to be sure of
            headings |= {each.heading for each in own if each.stimulus}
        lines[phase] = _grouped([each for each in own if each.heading in headings])
        lines[phase] += [f"{each.port}: never on." for each in changes if each.new == "never on"]
        if settings:
            said = [f"`{setting}` is {value}" for setting, _, value in settings]
            said[MOST_SETTINGS:] = ["more"] * (len(said) > MOST_SETTINGS)
            lines[phase].append(f"Its settings differ: {phrases.listed(said)}.")
        lines[phase].append(f"{'Otherwise as' if lines[phase] else 'As'} in '{name}'.")
    return lines


def saved_lines(result: Result) -> list[str]:
    """Say what a program's saved variables hold. Those that hold the same share a line."""
    alike: dict[str, list[str]] = {}
    for found in result.contingencies:
        if found.about == "saved":
            alike.setdefault(found.text, []).append(found.port)
    return [f"{', '.join(dict.fromkeys(names))}: {text}." for text, names in alike.items()]


def _grouped(contingencies: list[Contingency]) -> list[str]:
    """Write a line for each heading. Outputs that do just the same share one."""
    texts: dict[str, list[str]] = {}
    for each in contingencies:
        texts.setdefault(each.heading, []).append(each.text)
    outputs = {each.heading for each in contingencies if each.about == "output"}
    alike: dict[tuple[str, str], list[str]] = {}
    for heading, own in texts.items():
        alike.setdefault(("" if heading in outputs else heading, "; ".join(own)), []).append(
            heading
        )
    return [f"{phrases.listed(headings)}: {text}." for (_, text), headings in alike.items()]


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
    """Return headings and a row for each phase, or no headings if there are no figures."""
    phases, unit = result.forecast.phases, result.forecast.food_unit
    if not phases:
        return []
    names = [f"food ({unit})" if name == "food" else name for name in next(iter(phases.values()))]
    rows = [[phase, *map(_spread, figures.values())] for phase, figures in phases.items()]
    table = [["phase", *names], *rows]
    return table if result.run.phases[0].label else [row[1:] for row in table]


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
    """Note where birds differ. Phases in which the same birds go hungry share a note."""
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
