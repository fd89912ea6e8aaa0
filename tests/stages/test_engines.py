"""One compiled kernel runs every `stages` protocol, and gives SimPy's log."""

from collections import Counter
from pathlib import Path

import pytest
from scenarios import assert_same_runs
from stages.random_stages import outcome

import chamber
from chamber.engines.compiled import kernel

pytestmark = pytest.mark.usefixtures("only_compiled")


def on_both_engines(protocol):
    return [
        chamber.simulate(protocol, "random", sessions=2, seed=1, engine=engine)
        for engine in ("simpy", "compiled")
    ]


def test_made_up_protocols_are_refused_or_run_alike_on_both_engines():
    outcomes = Counter(map(outcome, range(80)))
    assert outcomes["ran"] > 40


def test_a_yoked_bird_runs_alike_on_both_engines():
    file = Path(__file__).parent / "published" / "unsignalled-delay.toml"
    protocol = chamber.protocol(file, {"end.time": 400})
    assert_same_runs(*on_both_engines(protocol))


def test_no_protocol_needs_a_kernel_of_its_own():
    kernels = set()
    for name in "go-no-go", "five-choice", "davison-baum", "tokens", "findley", "bisection":
        protocol = chamber.protocol(name, {"end.time": 300})
        assert_same_runs(*on_both_engines(protocol))
        kernels.add(kernel.kernel_of.cache_info().misses)
    assert len(kernels) == 1
