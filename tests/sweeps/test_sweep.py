import multiprocessing
import os
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import pandas as pd
import pytest

import chamber
from chamber.engines.compiled import kernel

SHORT = chamber.protocol("horner-staddon-1987-exp1", {"end.trials": 100, "sessions": 2})
VARY = {"window": [4, 32], "agent.w": [0.03, 0.06, 0.1]}

PLUGIN = """import os, chamber
class Mine(chamber.SidePreference):
    pull: float = 0.1
    def learn(self, option, amount, delay):
        self.shift(option, self.pull * amount)
"""


def test_a_sweep_is_one_tidy_table_whose_cells_can_be_run_alone():
    table = chamber.sweep(SHORT, VARY, replicates=3, seed=1)
    assert list(table)[:6] == ["window", "agent.w", "seed", "replicate", "session", "phase"]
    assert table.groupby(["window", "agent.w", "replicate"]).size().tolist() == [2] * 18
    assert table["seed"].nunique() == 6
    cell = table[(table["window"] == 4) & (table["agent.w"] == 0.1)]
    changed = SHORT.changed({"window": 4, "agent.w": 0.1})
    alone = chamber.simulate(changed, birds=3, seed=cell["seed"].iloc[0])
    assert cell["mean_s"].tolist() == alone.sessions["mean_s"].tolist()
    same = chamber.sweep(SHORT, [{"agent.w": 0.1, "window": 4}], replicates=3, seed=1)
    assert cell["mean_s"].tolist() == same["mean_s"].tolist()


def test_results_do_not_depend_on_the_workers_or_the_engine():
    def swept(**how):
        return chamber.sweep(SHORT, VARY, replicates=4, seed=1, record="trials", **how)

    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as processes:
        pd.testing.assert_frame_equal(swept(engine="compiled"), swept(executor=processes))


def test_many_cells_compile_once():
    chamber.simulate(SHORT, engine="compiled")
    before = kernel.kernel_of.cache_info().misses
    vary = {"window": range(1, 51), "agent.effects": ["constant", "quadratic"]}
    assert len(chamber.sweep(SHORT, vary, engine="compiled")) == 200
    assert kernel.kernel_of.cache_info().misses == before


def test_a_measure_makes_each_birds_rows_and_agents_can_vary():
    table = chamber.sweep(
        SHORT,
        {"agent": ["random", "melioration"], "agent.start": [1]},
        record="trials",
        measure=lambda run: {
            "choices": len(run.trials),
            "right": (run.trials.choice == "right").all(),
        },
        seed=1,
    )
    assert table["choices"].tolist() == [200, 200]
    assert table["right"][0]


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ({"windw": [1]}, "did you mean 'window'"),
        ({"agent.w": [0.1, 2]}, "agent.w: 2 should be less than"),
        ({"window": 3}, "should be a list of values"),
        ({"window": []}, "from 1 to 100,000 cells"),
        ({"window": range(1, 1000), "warm_up": range(1000)}, "from 1 to 100,000 cells"),
        ({"window": [3, 3]}, "two cells have the same settings"),
    ],
)
def test_a_bad_cell_is_refused_before_any_runs(vary, message):
    with pytest.raises(chamber.InputError, match=message):
        chamber.sweep(SHORT, vary)


class Counting(ThreadPoolExecutor):
    """Counts its tasks, and is interrupted after `limit` of them."""

    def __init__(self, limit):
        super().__init__(1)
        self.limit, self.count = limit, 0

    def submit(self, task, *arguments):
        def counted():
            if self.count == self.limit:
                time.sleep(0.5)  # lets the finished ones be collected
                raise KeyboardInterrupt
            self.count += 1
            return task(*arguments)

        return super().submit(counted)


def test_a_sweep_resumes_where_it_was_interrupted(tmp_path):
    def swept(limit, **how):
        with Counting(limit) as executor:
            return chamber.sweep(
                SHORT, VARY, replicates=10, executor=executor, **how
            ), executor.count

    whole, tasks = swept(None, seed=7)
    with pytest.raises(KeyboardInterrupt):
        swept(2, seed=7, out=tmp_path)
    assert not (tmp_path / "sweep.csv").exists()
    resumed, rest = swept(None, out=tmp_path)
    assert rest == tasks - 2 > 0
    pd.testing.assert_frame_equal(resumed, whole)
    assert len(pd.read_csv(tmp_path / "sweep.csv")) == len(whole)
    with pytest.raises(chamber.InputError, match="holds a sweep with other settings"):
        chamber.sweep(SHORT.changed({"hopper": 3}), VARY, replicates=10, out=tmp_path)


def test_a_sweep_never_resumes_with_other_code(tmp_path):
    def swept(start, last):
        (tmp_path / "mine.py").write_text(PLUGIN + f"    extra: float = chamber.state({start})")
        measure = partial(lambda run, last: last, last=last)
        how = {"agent": str(tmp_path / "mine.py"), "measure": measure, "out": tmp_path / "swept"}
        return chamber.sweep(SHORT, {"window": [4]}, **how)["value"].item()

    assert swept(0.1, 1) == swept(0.1, 1) == 1
    for changed in (0.9, 1), (0.1, 3):
        with pytest.raises(chamber.InputError, match="other settings, code or seed"):
            swept(*changed)


def test_a_dask_cluster_runs_a_plugin_and_survives_a_killed_worker(tmp_path, cli):
    distributed = pytest.importorskip("distributed")
    (tmp_path / "mine.py").write_text(PLUGIN)
    bird, vary = chamber.agent(str(tmp_path / "mine.py")), {"agent.pull": [0.1, 0.2]}
    expected = chamber.sweep(SHORT, vary, agent=bird, replicates=40, seed=1)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        cluster.get_client() as client,
    ):
        changes = "--set", "end.trials=100", "--set", "sessions=2", "--seed", 1, "--replicates", 40
        where = "--scheduler", cluster.scheduler_address, "--out", "swept"
        command = "sweep", "horner-staddon-1987-exp1", "--agent", "mine.py", "--vary"
        assert cli(*command, "agent.pull=0.1,0.2", *changes, *where).returncode == 0

        (tmp_path / "mine.py").unlink()  # as on a machine that lacks the file
        victim, pid = next(iter(client.run(os.getpid).items()))
        killed = []

        def kill_while_busy():
            while not cluster.scheduler.workers[victim].processing:
                time.sleep(0.005)
            os.kill(pid, 9)
            killed.append(pid)

        threading.Thread(target=kill_while_busy, daemon=True).start()
        executor = client.get_executor(pure=False)
        table = chamber.sweep(SHORT, vary, agent=bird, replicates=40, seed=1, executor=executor)
    assert killed
    pd.testing.assert_frame_equal(table, expected)
    saved = pd.read_csv(tmp_path / "swept" / "sweep.csv")
    assert saved["mean_s"].tolist() == expected["mean_s"].tolist()


def test_a_sweep_warns_of_unstable_phases_also_when_resumed(tmp_path):
    until = {"stability": "range-and-trend", "tolerance": 0, "min_sessions": 2, "max_sessions": 7}
    protocol = {"extends": "lea-1976", "phases": [{"until": until}]}
    for _ in range(2):
        with pytest.warns(chamber.UnstableWarning, match=r"2 phase\(s\) ended at max_sessions"):
            table = chamber.sweep(protocol, {"iti": [3, 4]}, seed=1, out=tmp_path)
        assert table.attrs == {}


def test_a_sweep_warns_of_stalls_that_its_measure_hides():
    silent = chamber.protocol("horner-staddon-1987-exp1", {"agent": "silent", "sessions": 1})
    with pytest.warns(chamber.StalledWarning, match=r"2 session\(s\) stalled"):
        chamber.sweep(silent, {"window": [4, 8]}, measure=lambda run: 0)


def test_each_replicate_may_have_its_own_settings():
    flock = SHORT.changed({"agent.peck_rate": [30, 200]})
    table = chamber.sweep(flock, {"window": [4]}, replicates=2)
    alone = chamber.simulate(flock.changed({"window": 4}), seed=table["seed"][0])
    assert list(table["duration"]) == list(alone.sessions["duration"])
    with pytest.raises(chamber.InputError, match="so give 2 replicates"):
        chamber.sweep(flock, {"window": [4]}, replicates=3)
    assert len(chamber.sweep(flock, {"agent.peck_rate": [60]}, replicates=3)) == 6


def test_numbers_and_text_may_be_values_of_one_setting(tmp_path):
    chamber.sweep(SHORT, {"hopper": [2, "500 ms"]}, sessions=1, out=tmp_path)
    assert list(pd.read_csv(tmp_path / "sweep.csv")["hopper"]) == ["2", "500 ms"]
