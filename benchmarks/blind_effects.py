"""More classic effects, whose criteria were written after the pigeon, and before any trial.

`effects.py` runs them. The designs are the textbooks', and the values are assumed.
"""

from further_effects import pecks, phases

from chamber import BLUE, HOUSE, RED, TOP, Procedure, Schedule


def components(*parts, seconds=60):
    """Return the settings of a multiple schedule, with a component for each (schedule, colour)."""
    return {"components": [{"schedule": s, "colour": c, "duration": seconds} for s, c in parts]}


def contrast(run):
    """Its rate on an unchanged VI rises when the other component becomes extinction."""
    steps = [(components(("VI 60 s", "green"), (s, "red")), 5) for s in ("VI 60 s", "EXT")]
    made = pecks(run(phases("multiple", *steps, trials=40, time="2 h"))).query("trial % 2 == 1")
    before, after = (made.session.between(a, a + 2).sum() for a in (3, 8))
    return after > 1.1 * before, f"{after / before:.2f} of its earlier rate"


def partial_reinforcement(run):
    """It makes more pecks in extinction after intermittent food than after food for every peck."""

    def in_extinction(schedule):
        steps = ({"schedule": "CRF"}, 1), ({"schedule": schedule}, 4), ({"schedule": "EXT"}, 1)
        return run(phases("single-key", *steps, rewards=40, time="1 h")).sessions.pecks.iloc[-1]

    always, seldom = in_extinction("CRF"), in_extinction("VI 60 s")
    return seldom > 1.5 * always, f"{seldom} pecks after VI, {always} after CRF"


def free_food(run):
    """Food that needs no peck, added to a VI, slows it."""

    class Added(Procedure):
        free: float = 1e9

        def trial(self, box):
            box.light(TOP)
            armed, gift = (
                box.now + box.rng.exponential(60),
                box.now + box.rng.exponential(self.free),
            )
            while not (box.peck_within(TOP, max(gift - box.now, 0.01)) and box.now >= armed):
                if box.now >= gift - 0.01:
                    box.feed(3)
                    armed, gift = armed + 3, box.now + box.rng.exponential(self.free)
            box.feed(3)

    made = run(phases(Added, ({}, 5), ({"free": 30}, 5), time="30 min")).sessions
    rates = (made.pecks / (made.duration - made.food)).to_numpy()
    share = rates[7:].mean() / rates[2:5].mean()
    return share < 0.8, f"{share:.2f} of its earlier rate"


class Delayed(Procedure):
    """Food follows the peck that earns it after a delay, with the key lit or dark."""

    schedule: Schedule = "VI 60 s"
    delay: float = 0.0
    signalled: bool = False

    def start_session(self, box):
        self.schedule.start(box)

    def trial(self, box):
        box.light(TOP)
        self.schedule.earn(box, TOP)
        if self.signalled:
            box.dark(TOP)
        box.wait(self.delay)
        box.feed(3)


def unsignalled_delay(run):
    """A delay of food of 4 s halves its rate if nothing marks it, but not if the key is dark."""

    def share(signalled):
        steps = ({}, 4), ({"delay": 4, "signalled": signalled}, 6)
        made = run(phases(Delayed, *steps, rewards=30, time="1 h")).sessions
        rates = (made.pecks / (made.duration - made.food - 4 * signalled * made.rewards)).to_numpy()
        return rates[7:].mean() / (made.pecks / (made.duration - made.food))[1:4].mean()

    unmarked, marked = share(False), share(True)
    return unmarked < 0.5 and marked > 0.7, f"{unmarked:.2f} unsignalled, {marked:.2f} signalled"


def generalisation(run):
    """After training on yellow, it pecks less at other colours, the further off they are."""
    training = components(*[("VI 60 s", "yellow")] * 2, seconds=30) | {"blackout": 5}
    colours = ["blue", "yellow", "red", "orange", "green"]
    test = components(*(("EXT", each) for each in colours), seconds=30) | {"blackout": 5}
    made = pecks(run(phases("multiple", (training, 5), (test, 1), trials=40, time="2 h")))
    trials = made.query("session == 6").trial
    blue, yellow, red, orange, green = (((trials - 1) % 5 == each).sum() for each in range(5))
    shown = yellow > orange > red and yellow > green > blue and yellow > 2 * blue
    return shown, f"blue {blue}, green {green}, yellow {yellow}, orange {orange}, red {red}"


def chains(run, initial, left, right):
    """Return the left key's share of the pecks in the initial links of concurrent chains."""
    links = {
        side: {"initial": initial, "terminal": terminal, "colour": colour}
        for side, terminal, colour in [("left", left, "red"), ("right", right, "green")]
    }
    made = run(phases("concurrent-chains", (links, 8), rewards=40, time="2 h")).trials
    sums = made.query("session > 4")[["left_pecks", "right_pecks"]].sum()
    return sums.left_pecks / sums.sum()


def variable_over_fixed(run):
    """It prefers a variable delay to a fixed one with the same mean."""
    share = chains(run, "VI 30 s", "VI 20 s", "FI 20 s")
    return share > 0.6, f"{share:.0%} for the variable"


def initial_link(run):
    """It prefers the shorter terminal link, and less so if the initial links are long."""
    short, long = (chains(run, f"VI {s} s", "FI 10 s", "FI 20 s") for s in (20, 120))
    return (
        short > long + 0.05 and long > 0.55,
        f"{short:.0%} with VI 20 s, {long:.0%} with VI 120 s",
    )


def terminal_link(run):
    """It prefers the shorter of two delays more strongly if both are four times as long."""
    short, long = (chains(run, "VI 60 s", f"FI {s} s", f"FI {2 * s} s") for s in (4, 16))
    return (
        long > short + 0.05 and short > 0.5,
        f"{short:.0%} at 4 and 8 s, {long:.0%} at 16 and 32 s",
    )


def suboptimal_choice(run):
    """It prefers food that is signalled on one trial in five to unsignalled food on half."""
    made = run("suboptimal-choice", 6, "trials").trials.query("session > 3 and not forced")
    share = made.chose_info.mean()
    return share > 0.6, f"{share:.0%} of choices"


def concurrent_ratios(run):
    """Between two ratio schedules, it all but keeps to the smaller."""
    steps = [({"left": f"VR {a}", "right": f"VR {b}"}, n) for a, b, n in [(5, 5, 1), (20, 60, 6)]]
    made = pecks(run(phases("concurrent", *steps, rewards=50, time="1 h"))).query("session > 4")
    share = (made.key == "left").mean()
    return share > 0.9, f"{share:.0%} of pecks"


def chain_over_tandem(run):
    """It is slower in the first of three FIs if each has its own colour than if they share one."""

    def first_pause(*colours):
        links = {"links": [{"schedule": "FI 15 s", "colour": each} for each in colours]}
        made = run(phases("chained", (links, 6), rewards=30, time="2 h")).trials
        return made.query("session > 3").latency.median()

    chain, tandem = first_pause("blue", "red", "green"), first_pause("red", "red", "red")
    return chain > 1.2 * tandem, f"first peck after {chain:.0f} s, against {tandem:.0f} s"


def trial_spacing(run):
    """Autoshaping takes fewer trials if they are far apart."""

    def early_pecks(iti):
        return run("autoshaping-8s", 2, "trials", iti=iti, **{"end.time": "4 h"}).trials.cue_pecks

    massed, spaced = (early_pecks(f"VT {s} s")[:40].sum() for s in (10, 120))
    return spaced > 1.5 * massed, f"{spaced:.0f} pecks in 40 spaced trials, {massed:.0f} in massed"


def omission(run):
    """It goes on pecking a key that foretells food, though a peck cancels the food."""
    made = run("autoshaping-8s", 8, "trials", peck="cancels food").trials.query("session > 4")
    share = (made.cue_pecks > 0).mean()
    return 0.15 < share < 0.9, f"pecks on {share:.0%} of trials"


class Contexts(Procedure):
    """A schedule on the top key, under a house light of some colour."""

    schedule: Schedule = "VI 30 s"
    other: bool = False

    def start_session(self, box):
        self.schedule.start(box)

    def trial(self, box):
        box.light(HOUSE, BLUE if self.other else RED)
        box.light(TOP)
        self.schedule.earn(box, TOP)
        box.feed(3)


def renewal(run):
    """Pecking that was extinguished under another house light comes back under the first."""
    steps = ({}, 4), ({"schedule": "EXT", "other": True}, 4), ({"schedule": "EXT"}, 1)
    trained, gone, back = run(phases(Contexts, *steps, time="20 min")).sessions.pecks[[3, 7, 8]]
    return gone < 0.2 * trained and back > 2 * gone, f"{trained}, {gone}, then {back} pecks"


def serial_reversal(run):
    """It makes fewer errors on later reversals of a discrimination than on the first few."""
    steps = [({"better": 1.0, "worse": 0.0, "criterion": 20, "iti": 5}, 8)]
    made = run(phases("reversal", *steps, trials=150, time="2 h")).trials
    errors = (1 - made.correct).groupby(made.reversal.cumsum() - made.reversal).sum().to_numpy()
    first, last = errors[1:4].mean(), errors[-7:-1].mean()
    return last < 0.7 * first, f"{first:.1f} errors, then {last:.1f}"


BLIND = [
    contrast,
    partial_reinforcement,
    free_food,
    unsignalled_delay,
    generalisation,
    variable_over_fixed,
    initial_link,
    terminal_link,
    suboptimal_choice,
    concurrent_ratios,
    chain_over_tandem,
    trial_spacing,
    omission,
    renewal,
    serial_reversal,
]
