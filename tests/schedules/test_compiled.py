"""Both engines give one log. One bird serves, as `check_agent` compiles the others."""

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
    ("multiple-vi-ext", {"components": EVERY_KIND, "order": "shuffled", "blackout": 1}),
    ("concurrent-vi-vi", {"left": "VT 9", "right": "VR 20"}),
    ("concurrent-dependent", {"left": "VI 9 LH 1"}),
    ("peak-fi-30", {}),
    ("delayed-matching", {}),
    ("variable-interval", {}),
    ("chained-vi-fi", {}),
    ("concurrent-chains-fi", {}),
    ("interdependent-vi", {}),
    ("magazine-vt", {}),
    ("autoshaping-8s", {"peck": "brings food"}),
    ("reversal-80-20", {}),
    ("evenden-ryan-1996", {}),
]


@pytest.mark.parametrize(("name", "changes"), CASES, ids=[case[0] for case in CASES])
def test_both_engines_give_one_log(name, changes):
    protocol = chamber.protocol(name, {"end.time": 900} | changes)
    slow, fast = (
        chamber.simulate(protocol, "random", sessions=2, seed=1, engine=engine)
        for engine in ("simpy", "compiled")
    )
    assert_frame_equal(slow.events, fast.events, check_exact=True)
    assert slow.headers == fast.headers
