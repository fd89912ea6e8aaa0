import random
from collections import Counter
from math import log

import pytest
from medstate.bench import Ran, once, stamps


@pytest.mark.parametrize(
    ("time", "ticks"),
    [('0.07"', 7), ("1.5'", 9000), ('0.0001"', 1), ("0#T", 1), ('.015"', 2), ("(9/2-1)*2#T", 7)],
)
def test_a_wait_takes_whole_ticks_and_at_least_one(time, ticks):
    assert Ran(f"S.S.1, S1, {time}: ---> STOPSAVE", 10_000).memory.now == ticks


@pytest.mark.parametrize(("resolution", "ticks"), [(0.01, 9000), (0.002, 45_000)])
def test_a_unit_makes_ticks(resolution, ticks):
    ran = once("SET D = 90\", E = ^T', F = L(1)", "^T = 2\nLIST L = 1, 1.5'", resolution=resolution)
    assert (ran["D"], ran["E"], ran["F"]) == (ticks, ticks * 4 / 3, ticks)


@pytest.mark.parametrize(("target", "times"), [("SX", [100, 200, 300]), ("S1", [100, 250])])
def test_a_response_restarts_the_timer_only_by_entering_again(target, times):
    states = f'S.S.1, S1, 1": STAMP ---> SX\n#R1: ---> {target}'
    assert stamps(states, ticks=300, R1=[150]) == times


def test_only_the_first_satisfied_statement_runs():
    # A time that loses is due on the next tick. A response that loses is lost.
    assert stamps('S.S.1, S1, #R1: ---> SX\n1": STAMP ---> SX', ticks=201, R1=[100]) == [101, 201]
    assert stamps('S.S.1, S1, 1": ---> SX\n#R1: STAMP ---> SX', R1=[100, 101]) == [101]


def test_a_response_is_seen_once_by_each_state_set_that_listens():
    states = "S.S.1, S1, #R1: ---> S2\nS2, #R1: STAMP ---> S1\nS.S.2, S1, #R1: STAMP ---> SX"
    assert stamps(states, R1=[5, 5, 9]) == [5, 9, 9]


@pytest.mark.parametrize(("target", "times"), [("SX", [30, 70]), ("S1", [50])])
def test_counters_are_cleared_by_entering_but_not_by_staying(target, times):
    states = f"S.S.1, S1, 3#R1: STAMP ---> SX\n#R2: ---> {target}"
    assert stamps(states, R1=[10, 20, 30, 40, 50, 70], R2=[25]) == times


def test_either_input_will_do_and_a_port_may_be_worked_out():
    states = 'S.S.1, S1, 0": SET P = 2 ---> S2\nS2, #RP ! 3": STAMP ---> S2'
    assert stamps(states, ticks=400, R1=[20], R2=[50]) == [50, 350]


def test_state_sets_run_in_the_order_of_the_file():
    text = 'S.S.9, S1, 0": SET A = 1 ---> SX\nS.S.1, S1, 0": SET B = A ---> STOPSAVE'
    assert Ran(text)["B"] == 1


def test_a_z_pulse_arrives_on_its_own_tick_and_a_k_pulse_on_the_next():
    states = """S.S.1, S1, 0.01": ---> SX
                           #Z1: STAMP; Z2 ---> SX
                S.S.2, S1, #R1: Z1; Z1; K7 ---> S2
                       S2, #Z2: STAMP ---> S3
                       S3, #K7: STAMP ---> S1"""
    assert stamps(states, R1=[40]) == [40, 40, 41]


def test_a_chain_of_z_pulses_is_cut_after_nine_passes():
    ran = Ran("S.S.1, S1, #R1: Z1 ---> SX\n#Z1: ADD N; Z1 ---> SX", R1=[3])
    assert (ran["N"], ran.remarks) == (9, [("pulse-loop", 2)])


def test_outputs_are_written_at_the_end_of_the_tick_and_locks_hold():
    text = """S.S.1, S1, 1": ON 1, 2; OFF 1; LOCKON 3 ---> S2
                     S2, 1": OFF 2, 3 ---> S3
                     S3, 1": LOCKOFF 3 ---> S4"""
    assert Ran(text).effects == [(100, "ON", 2), (100, "ON", 3), (200, "OFF", 2), (300, "OFF", 3)]


@pytest.mark.parametrize(
    ("branch", "x", "state"),
    [
        ("IF 1 < 2 [@a, @b] @b: SET X = 1 ---> S2 @a: SET X = 2 ---> SX", 1, 2),
        ("IF 1 > 2 [@a, @b] @a: IF 1 = 1 [@c] @c: ---> S2 @b: SET X = 2 ---> SX", 2, 1),
        ("IF 1 <> 1 [@a] @a: SET X = 1 ---> S2", 0, 1),
        ("IF NOT (1 > 2) [SET X = 3] ---> S2", 3, 2),
        ("IF (1 > 2) OR (2 <= 1) [] ---> S2", 0, 1),
    ],
)
def test_branches_pair_by_position(branch, x, state):
    ran = Ran(f'S.S.1, S1, 0": {branch}\nS2,', 1)
    assert (ran["X"], ran.memory.states[1]) == (x, state)


def test_withpi_is_out_of_ten_thousand():
    ran = Ran('S.S.1, S1, 0": WITHPI = 333 [@a, @b] @a: ADD N ---> SX @b: ---> SX', 100_000)
    assert ran["N"] == pytest.approx(3330, abs=4 * (3330 * 0.9667) ** 0.5)


def test_arithmetic():
    ran = once("SET A = 2 + 3 * -4 / 8, B = L(L(0) + .6), K = 7 - 2 - 1; SUB K", "LIST L = 1, 5, 9")
    assert (ran["A"], ran["B"], ran["K"]) == (0.5, 9, 3)


def test_array_commands():
    ran = once(
        "SUMARRAY A = L, 1, 3; ARITHMETICMEAN B = L, 0, 1; COPYARRAY L, M, 2; "
        "SET I = 3; LIST C = L(I); LIST D = L(I); ZEROARRAY L; SET S(1) = 4",
        "LIST L = 1, 2, 4, 8\nDIM M = 2\nSEALED_ARRAY S = 9",
    )
    assert [ran[letter] for letter in "ABCDILMS"] == [14, 1.5, 8, 1, 1, [0] * 4, [1, 2, 0], [0, 4]]


def test_fleshler_hoffman_intervals():
    intervals = once("INITCONSTPROBARR L, 30", "DIM L = 9")["L"]
    assert sum(intervals) / 10 == pytest.approx(30)
    assert intervals[0] == pytest.approx(30 * (1 + 9 * log(0.9)))
    assert intervals[-1] == pytest.approx(30 * (1 + log(10)))


@pytest.mark.parametrize("word", ["RANDD", "RANDI"])
def test_draws(word):
    text = f'LIST L = 1, 2, 3\nDIM A = 299\nS.S.1, S1, 0": {word} A(I) = L; ADD I ---> SX'
    ran = Ran(text, 300)
    rounds = {tuple(ran["A"][at : at + 3]) for at in range(0, 300, 3)}
    assert (len(rounds) == 6) == all(len(set(each)) == 3 for each in rounds) == (word == "RANDD")
    assert min(Counter(ran["A"]).values()) > 70
    assert ran["L"] == [1, 2, 3]


def test_the_wall_clock():
    text = (
        'S.S.1, S1, 3725": TIME H, M, S; SET T = SECSTODAY, B = BOX, C = STARTMINUTES ---> STOPSAVE'
    )
    ran = Ran(text, 400_000)
    assert [ran[letter] for letter in "HMSTBC"] == [1, 2, 5, 3725, 1, 0]


def test_a_fault_is_remarked_on_and_the_program_carries_on():
    ran = once("SET A(2) = 5, B = A(-1) + 1;\nSHOW 1, Rate, 1 / N;\nSET C = 2 + 1/N", "DIM A = 1")
    assert (ran["A"], ran["B"], ran["C"]) == ([0, 0], 1, 2)
    assert ran.remarks == [
        ("array-overflow", 2),
        ("division-by-zero", 3),
        ("division-by-zero", 4),
        ("negative-subscript", 2),
    ]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('S.S.1, S1, 0": SET X = 500 ---> S2\nS2, X#T: ---> S3\n#R1: SET X = 90 ---> SX', 2),
        ('LIST L = 1, 2\nS.S.1, S1, 1": RANDD X = L;\nRANDD Y = L ---> S2', 3),
        ('S.S.1, S1, 1": ---> STOPSAVE\nS.S.2, S1, 1": ADD N ---> SX', 1),
        ('S.S.1, S1, 0.01" ! #R1: ADD T ---> SX\n#R1: ADD N ---> SX', 2),
    ],
)
def test_a_run_that_depends_on_an_open_rule_says_so(text, line):
    assert Ran(text, R1=[50]).remarks == [("open-rule", line)]


def test_a_run_that_only_comes_near_an_open_rule_says_nothing():
    text = """LIST L = 50, 90
              S.S.1, S1, 0": RANDD X = L ---> S2
                     S2, X#T: ---> S1
              S.S.2, S1, 9": ---> STOPSAVE
              S.S.3, S1, 0": SHOW 1, Time, X ---> SX"""
    assert Ran(text).remarks == []


def test_one_randd_with_two_inputs_is_not_two():
    text = "LIST L = 1, 2\nS.S.1, S1, #R1 ! #R2: RANDD X = L ---> SX"
    assert Ran(text, R1=[5], R2=[9]).remarks == []


def test_idle_ticks_are_skipped():
    ran = Ran("S.S.1, S1, 100000000': ---> STOPSAVE", 10**12)
    assert (ran.memory.now, ran.machine.busy_ticks) == (6 * 10**11, 1)


def random_program(rng):
    def body(depth=0):
        commands = [
            "ADD A",
            "ADD B",
            "SET C = A - B",
            "SET D(1) = D(1) + 0.5",
            "SET A = 0",
            "SUB C",
        ]
        commands += ["SET D(0) = BTIME", "ON 1", "OFF 1", "Z1", "Z2", "K1", "SHOW 1, x, A"]
        start = "".join(f"{each};" for each in rng.sample(commands, rng.randrange(3)))
        if depth < 2 and rng.random() < 0.4:
            test = rng.choice(["IF A > 20", "IF B - A < C", "WITHPI = 500", "IF S.S.1 = 2"])
            return f"{start} {test} [@a, @b] @a: {body(depth + 1)} @b: {body(depth + 1)}"
        return f"{start} ---> {rng.choice(['SX', 'SX', 'SX', 'S1', 'S2'])}\n"

    def state():
        inputs = [rng.choice(times), "#R1", "2#R2", "#Z1", "3#Z2", "#K1"]
        chosen = inputs[: rng.random() < 0.8] + rng.sample(inputs[1:], rng.randrange(3))
        return "".join(f"{each}: {body()}" for each in rng.sample(chosen, len(chosen)))

    times = ['0.01"', '0.01"', '0.03"', '0.13"', "C#T", "40 - D(1)#T"]
    if rng.random() < 0.2:  # with these, no tick is skipped
        times += ["BTIME / 2#T", "S.S.2 * 9#T"]
    return "DIM D = 1\n" + "".join(f"S.S.{n},\nS1,\n{state()}S2,\n{state()}" for n in (1, 2, 3))


def test_skipping_ticks_changes_nothing():
    rng = random.Random(1)
    for _ in range(250):
        text = random_program(rng)
        pecks = {port: rng.sample(range(1, 300), 6) for port in ("R1", "R2")}
        quick = Ran(text, 300, **pecks)
        slow = Ran(text, 300, R9=range(1, 301), **pecks)  # an input makes each tick run in full
        assert (quick.memory.cells, quick.effects) == (slow.memory.cells, slow.effects), text
