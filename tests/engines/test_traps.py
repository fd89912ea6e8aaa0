"""Each way in which Numba would differ silently from Python is refused, or made the same."""

import enum
import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scenarios import assert_same_runs

import chamber
from chamber import Settings, Window, derived, state
from chamber.engines.compiled import kernel
from chamber.engines.compiled.memory import Memory
from chamber.engines.compiled.shapes import shape_of


class Mood(enum.StrEnum):
    CALM = "calm"


class Probe(Settings):
    x: float = 1.1
    n: int = 3
    word: str = "calm"

    value: float = state(0)
    count: int = state(0)
    row: list[int] = state([1, 2, 3])
    array: np.ndarray = derived()
    a: Window = derived()
    b: Window = derived()
    rng: np.random.Generator = derived()

    def __post_init__(self):
        self.array = np.array([0.1, 0.2, 0.3])
        self.a = self.b = Window(4)
        self.rng = np.random.Generator(np.random.SFC64(1))


def compiled(probe):
    shape = shape_of(type(probe), {})
    memory = Memory(probe, shape)
    kernel.run(shape, memory.address)
    memory.save()
    return probe


def probe_of(code, **settings):
    scope = {"math": math, "np": np, "Mood": Mood, "TABLE": np.ones(3)}
    exec(compile(f"def run(self):\n {code}", "probe.py", "exec"), scope)
    return type("Case", (Probe,), {"run": scope["run"]})(**settings)


def in_python(probe):
    probe.run()
    return probe


def test_a_float_field_that_starts_at_an_integer_is_not_truncated():
    assert compiled(probe_of("self.value += 0.25")).value == 0.25


def test_scalars_lists_and_arrays_come_back():
    probe = compiled(probe_of("self.count = 7; self.row[-1] = 9; self.array[0] = 5"))
    assert (probe.count, probe.row, probe.array[0]) == (7, [1, 2, 9], 5)


def test_two_fields_that_hold_one_object_still_do():
    probe = compiled(probe_of("self.a.add(True); self.value = self.b.mean()"))
    assert probe.value == 1
    assert probe.a is probe.b


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("self.count = self.x", "would truncate"),
        ("self.count += 0.5", "would truncate"),
        ("self.row[0] = self.x", "would truncate"),
        ("self.value = 2**-self.n", "a power of two integers"),
        ("self.value = round(self.x, 2)", "`round` is not known"),
        ("self.value = math.lgamma(self.x)", "`lgamma` is not known"),
        ("self.value = np.exp(self.x)", "`exp` is not known"),
        ("self.value = np.random.random()", "`random` is not known"),
        ("self.count = self.rng.integers(0, 9)", "integers"),
        ("self.value = self.array.sum()", "sum"),
        ("self.value = sum(self.array)", "sum"),
        ("self.value = self.word == Mood.CALM", "cannot be compiled"),
        ("self.value = TABLE[0]", "would not behave as in Python"),
        ("self.value = ~(self.x > 0)", "`~` on a bool"),
        ("self.a = self.b", "only fields that are numbers"),
        ("self.value = self.undeclared", "neither a method nor a field"),
    ],
)
def test_what_would_differ_is_refused_at_its_line(code, cause):
    with pytest.raises(
        chamber.PluginError, match=r"probe\.py, line 2: cannot be compiled"
    ) as error:
        compiled(probe_of(code))
    assert cause in str(error.value)


@pytest.mark.parametrize(
    "code",
    [
        "self.value = 1 / self.count",
        "self.count = self.n // self.count",
        "self.count = self.row[self.n]",
        "self.row[-4] = 0",
        "self.value = math.log(self.value)",
        "self.value = math.exp(1000 * self.x)",
        "self.value = (-self.x) ** 0.5",
        "self.count = int(1e19 * self.x)",
        "self.count = self.n * 2**62",
        "self.count = self.n << 62",
        "self.value = self.rng.normal(0.0, -self.x)",
        "self.value = self.rng.uniform(high=-self.x)",
        "while self.x > 0: self.count = 1",
    ],
)
def test_what_differs_only_on_some_values_is_left_to_python(code):
    with pytest.raises(kernel.GaveUp):
        compiled(probe_of(code))


def test_a_variable_that_may_have_no_value_is_refused():
    with pytest.raises(chamber.PluginError, match="`y` may have no value"):
        compiled(probe_of("if self.x > 2: y = 1\n self.value = y"))


def test_a_constant_that_the_object_overrides_is_refused():
    class Shadowed(Probe):
        p = 0.5

        def run(self):
            self.value = self.p

    probe = Shadowed()
    probe.p = 0.1
    with pytest.raises(chamber.PluginError, match=r"Shadowed\.p is set on the object"):
        compiled(probe)


def test_arithmetic_and_draws_match_bit_for_bit():
    code = """for i in range(0, len(self.array), 20):
        x, r, out = self.rng.random() * 9, self.rng, self.array
        out[i], out[i + 1], out[i + 2], out[i + 3] = x**3, x**2, x**-1, x**self.x
        out[i + 4], out[i + 5], out[i + 6] = math.exp(x), math.log(x), math.log1p(x)
        out[i + 7], out[i + 8], out[i + 9] = math.tanh(x), math.erf(x), math.expm1(x)
        out[i + 10], out[i + 11], out[i + 12] = r.exponential(x), r.normal(x, 2.0), r.gamma(x, 2.0)
        out[i + 13], out[i + 14], out[i + 15] = r.uniform(1.0, 7.0), r.lognormal(), r.random()
        out[i + 16], out[i + 17], out[i + 18] = -x % 2, -i // 3, round(i / 40)
        out[i + 19] = math.sin(x) + math.cos(x) + math.log10(x) + (self.word == "calm")"""
    slow, fast = probe_of(code), probe_of(code)
    slow.array, fast.array = np.zeros(100_000), np.zeros(100_000)
    np.testing.assert_array_equal(in_python(slow).array, compiled(fast).array)
    assert slow.rng.random() == fast.rng.random()


def test_settings_are_values_and_never_recompile():
    first = probe_of("self.value = self.x * (self.word == 'calm')")
    compiled(first)
    before = kernel.kernel_of.cache_info().misses
    assert compiled(first.fresh(x=4)).value == 4
    assert compiled(first.fresh(word="wild")).value == 0
    assert kernel.kernel_of.cache_info().misses == before


SCRIPT = """
import sys, helper
from chamber.engines.compiled import kernel, memory, shapes
class Sum(helper.Base):
    def run(self):
        self.value = helper.twice(self.part())
total, shape = Sum(), shapes.shape_of(Sum, {})
native = memory.Memory(total, shape)
kernel.run(shape, native.address)
native.save()
print(total.value)
"""
HELPER = """
from chamber import Settings, state
CONSTANT = 1
def twice(x): return 2 * x + CONSTANT
class Base(Settings):
    value: float = state(0.0)
    def part(self): return 10
"""


def start(folder, helper=HELPER, cache="cache"):
    (folder / "helper.py").write_text(helper)
    root = Path(chamber.__file__).parent.parent
    env = os.environ | {"CHAMBER_CACHE": str(folder / cache), "PYTHONPATH": str(root)}
    command = [sys.executable, "-B", "-c", SCRIPT]
    return subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE, text=True)


def total(process):
    return float(process.communicate()[0])


def test_the_disk_cache_is_used_and_never_stale(tmp_path):
    assert [total(p) for p in [start(tmp_path), start(tmp_path)]] == [21, 21]  # both fill it
    (kept,) = (tmp_path / "cache").rglob("*.nbc")
    written = kept.stat().st_mtime_ns
    assert total(start(tmp_path)) == 21
    assert kept.stat().st_mtime_ns == written
    for old, new, expected in (
        ("= 1", "= 5", 25),
        ("2 *", "3 *", 31),
        ("return 10", "return 20", 41),
    ):
        assert total(start(tmp_path, HELPER.replace(old, new))) == expected
    assert total(start(tmp_path, cache="helper.py/unwritable")) == 21


PLUGIN = """from chamber import Agent, state
class Counter(Agent):
    compiled = True
    limit: int = 10**9
    seen: int = state(0)
    big: int = state(1)
    def learn(self, option, amount, delay):
        self.seen += 1
        self.big = self.big * 3 if self.seen < 45 else self.big % 1000
        self.big += 0 // (self.limit - self.seen)
"""


def test_a_plugin_that_opts_in_gives_pythons_results_and_errors(tmp_path, monkeypatch):
    (file := tmp_path / "counter.py").write_text(PLUGIN)
    short = chamber.protocol("horner-staddon-1987-exp1", {"end.trials": 600})
    slow, fast = (
        chamber.simulate(short, str(file), sessions=3, seed=1, engine=engine)
        for engine in ("simpy", "compiled")
    )
    assert_same_runs(slow, fast)
    assert fast.headers[-1]["state"]["big"] == 3**44 % 1000

    failing = chamber.agent(str(file), limit=1500)
    with pytest.raises(chamber.PluginError, match=r"counter\.py, line 10: ZeroDivisionError"):
        chamber.simulate(short, failing, engine="compiled", out=tmp_path / "logs")
    assert len(chamber.read(tmp_path / "logs").sessions) == 2

    # No real difference is known, so one is planted, to show that the first short run would tell.
    save = Memory.save
    monkeypatch.setattr("chamber.simulation.engine_choice._compared", set())
    monkeypatch.setattr(Memory, "save", lambda self: (save(self), plant(self)))
    with pytest.raises(chamber.PluginError, match="Counter behaves differently when compiled"):
        chamber.simulate(short.changed({"end.trials": 20}), str(file), engine="compiled")


def plant(memory):
    for value, *_ in memory._objects.values():
        if hasattr(value, "seen"):
            value.seen += 1
