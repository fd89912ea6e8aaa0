"""Each detector is a function that yields findings.

None goes by a name: a setting's meaning comes from its type, or from trying another value.
One that needs only a log belongs in `checking.logs`. To add one, give its finding a name in
`findings.NAMES`, and list it here.
"""

from collections.abc import Callable, Iterator

from chamber.checking.detectors import (
    delays,
    endings,
    feeding,
    idle_settings,
    impulsive,
    limits,
    programs,
    rules,
    slips,
    stability,
    titration,
    varied,
)
from chamber.checking.evidence.phase import DryRun, Evidence
from chamber.checking.findings import Finding

OF_A_PHASE: list[Callable[[Evidence], Iterator[Finding]]] = [
    endings.procedure_error,
    endings.never_ends,
    endings.no_time_limit,
    slips.not_repeatable,
    feeding.odd_hopper_time,
    feeding.session_too_short,
    feeding.too_few_rewards,
    delays.delay_overruns,
    titration.fails_to_settle,
    stability.never_stable,
    impulsive.impulsive_pays,
    rules.flawed,
    rules.wrong_rate,
    rules.wrong_probability,
    rules.no_changeover_delay,
    slips.faults_in_logs,
    idle_settings.under_resolution,
    idle_settings.longer_than_session,
    idle_settings.trials_never_finished,
    idle_settings.value_never_reached,
]

OF_THE_STUDY: list[Callable[[DryRun], Iterator[Finding]]] = [
    varied.setting_does_nothing,
    endings.runs_for_hours,
    slips.key_never_counts,
    limits.session_limits,
    limits.study_too_long,
    stability.stable_by_chance,
    stability.depends_on_start,
    idle_settings.never_lit,
    limits.phase_never_reached,
]


def detect(run: DryRun) -> Iterator[Finding]:
    yield from programs.program_mistakes(run)
    for of_a_phase in OF_A_PHASE:
        for evidence in run.phases:
            yield from of_a_phase(evidence)
    for of_the_study in OF_THE_STUDY:
        yield from of_the_study(run)
