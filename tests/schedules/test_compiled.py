"""Both engines give one log. Compiling is slow, so each procedure meets a different agent."""

import pytest
from pandas.testing import assert_frame_equal

import chamber

pytestmark = pytest.mark.usefixtures("only_compiled")

KINDS = [
    *("CRF", "EXT", "FR 5", "VR 5", "RR 5", "PR 2", "PR exponential"),
    *("FI 5 LH 1", "VI 5", "RI 5 LH 0.2", "FT 5", "VT 5", "RT 5"),
    *("DRL 1 LH 1", "DRH 3 in 1", "DRO 1"),
    *(
        "VR [1, 5] in order",
        "VI [1, 4] s",
        "PR [1, 3]",
        "Lag 2 of 2 pecks",
        "Percentile 75 of last 7",
    ),
]
EVERY_KIND = [{"schedule": kind, "duration": 20} for kind in KINDS]
CASES = [
    ("multiple-vi-ext", "bouts", {"components": EVERY_KIND, "order": "shuffled", "blackout": 1}),
    ("concurrent-vi-vi", "stay-switch", {"left": "VT 9", "right": "VR 20"}),
    ("concurrent-dependent", "stay-switch", {"left": "VI 9 LH 1"}),
    ("peak-fi-30", "scalar-timing", {}),
    ("delayed-matching", "pigeon", {}),
    ("variable-interval", "random", {}),
    ("chained-vi-fi", "random", {}),
    ("concurrent-chains-fi", "random", {}),
    ("interdependent-vi", "random", {}),
    ("magazine-vt", "random", {}),
    ("autoshaping-8s", "random", {"peck": "brings food"}),
    ("reversal-80-20", "stimulus-response", {}),
    ("evenden-ryan-1996", "discounter", {}),
    ("horner-staddon-1987-exp2", "melioration", {}),
    ("horner-staddon-1987-exp2", "molar-maximizing", {}),
]


@pytest.mark.parametrize(("name", "agent", "changes"), CASES, ids=[case[0] for case in CASES])
def test_both_engines_give_one_log(name, agent, changes):
    protocol = chamber.protocol(name, {"end.time": 900} | changes)
    slow, fast = (
        chamber.simulate(protocol, agent, sessions=2, seed=1, engine=engine)
        for engine in ("simpy", "compiled")
    )
    assert_frame_equal(slow.events, fast.events, check_exact=True)
    assert slow.headers == fast.headers
