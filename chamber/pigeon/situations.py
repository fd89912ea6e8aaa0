"""What the pigeon has learnt of each pattern of lights: how rich it is, and when its food comes."""

from math import exp, log, sqrt

from chamber.core.bird.view import View, colour_in
from chamber.core.compile_hints import seldom
from chamber.core.ports import HOPPER, each
from chamber.pigeon.slots import SLOTS, Slots
from chamber.pigeon.timing import Interval

NAIVE = 2.0
"""The rewards an hour that it expects of keys like none that it has met."""
LEAST = 0.5
"""The rewards an hour that it never stops hoping for."""
LASTING = 12.0
"""How many times longer its lasting memory is than its working one."""
OVERALL = 4.0
"""The same of its memory for the rate of food over the whole session."""
USUAL = 100.0
"""The rewards an hour at which its memory is just as long as the setting says."""
RECOVERY = 0.3
"""How far a night takes the working memory back to the lasting one."""
REACH = 8.0
"""The seconds after a situation's end at which food counts half for it."""
UNEARNED = 1.5
"""What a reward that pecking does not bring adds to Herrnstein's re."""
VALUE_RATE = 0.04
"""The weight of the latest showing in a situation's value."""
CONTIGUITY = 0.3
"""The seconds after a peck within which food still seems all earned."""

_ALL_PORTS = (1 << 30) - 1
_WAVELENGTHS = (0.0, 640.0, 530.0, 470.0, 580.0, 595.0, 610.0, 420.0, 0.0)


class Situation:
    """One pattern of lights. Its rates are in rewards an hour, while it is on."""

    lit: int
    colours: int
    available: int

    earned: float
    free: float
    """The rate of food that came with no peck just before it."""
    lasting: float
    mass: float
    """How much longer than usual its memory is: the richer it has been, the longer."""
    lost: float
    """The rate of food that timeouts have cost."""
    value: float
    """The discounted food that follows its onset, which makes it a conditioned reinforcer."""
    showings: int
    nearness: float
    """How closely food has followed its end, from 0 to 1."""
    dry: float
    """The time that it has been on with no food, in spans of the working memory."""
    to_food: Interval
    """From its onset, or from the last food."""
    paid_wait: Interval
    """The wait before a peck that brings food."""
    usual_wait: float
    """The mean log of all its waits."""
    paid_changes: float
    """The share of its food that came straight after a changeover."""

    # Its latest showing.
    began: float
    ended: float
    last_wait: float
    awaits_food: bool
    ended_by_peck: bool

    def __init__(self) -> None:
        self.to_food, self.paid_wait = Interval(), Interval()
        self.reset(0, 0, 0, NAIVE)

    def reset(self, lit: int, colours: int, available: int, rate: float) -> None:
        self.lit, self.colours, self.available = lit, colours, available
        self.earned, self.free, self.lasting, self.lost = rate, 0.0, 0.0, 0.0
        self.value, self.usual_wait, self.paid_changes, self.mass = 0.0, 0.0, 0.15, 1.0
        self.nearness = self.dry = self.began = self.ended = self.last_wait = 0.0
        self.showings, self.awaits_food, self.ended_by_peck = 0, False, False
        self.to_food.forget()
        self.paid_wait.forget()

    def begin(self, now: float) -> None:
        if self.awaits_food:
            self.learn_value(0.0)
        self.began, self.last_wait, self.awaits_food, self.ended_by_peck = now, 0.0, True, False

    def learn_value(self, value: float) -> None:
        self.showings += 1
        self.value += max(VALUE_RATE, 1 / self.showings) * (value - self.value)
        self.awaits_food = False

    def fade(self, spans: float) -> None:
        """Let so many spans of the working memory pass with no food."""
        kept = exp(-spans / self.mass)
        self.dry += spans
        self.earned *= kept
        self.free *= kept
        self.lost *= kept
        self.lasting /= 1 + spans / LASTING

    def foretold(self, overall: float) -> float:
        """Return the rate of free food that is owed to these lights, and not to the chamber."""
        pairings, share = self.to_food.count, 1 - overall / (self.earned + self.free + LEAST)
        return self.free * max(share, 0.0) * pairings / (pairings + 15)

    def rate(self, overall: float) -> float:
        """Return the rate that pecking seems to bring. Foretold food counts, as in autoshaping."""
        return self.earned + self.foretold(overall) + LEAST

    def likeness(self, lit: int, colours: int) -> float:
        """Return how much of what it has learnt here carries over to other lights, from 0 to 1."""
        alike = 1.0
        for port in each(lit | self.lit):
            own, other = colour_in(self.colours, port), colour_in(colours, port)
            if not port & lit & self.lit:
                alike *= 0.5
            elif own != other:
                alike *= exp(-min(abs(_WAVELENGTHS[own] - _WAVELENGTHS[other]) / 40, 2.5))
        return alike


class Situations:
    """All the situations that it knows, and the rate of food over the whole session."""

    known: list[Situation]
    slots: Slots
    memory: float
    discounting: float
    overall: float
    usual_amount: float

    def __init__(self, memory: float, discounting: float) -> None:
        self.known, self.slots = [Situation() for _ in range(SLOTS)], Slots()
        self.memory, self.discounting, self.overall = memory, discounting, 0.0
        self.usual_amount = 0.0

    def find(self, view: View) -> int:
        """Return the index of the situation in view."""
        lit = view.lit & _ALL_PORTS & ~HOPPER
        slot = self.slots.find(lit << 30 | view.available & _ALL_PORTS, view.colours)
        if self.slots.is_new:
            self._generalise(slot, lit, view.colours, view.available)
        return slot

    @seldom
    def _generalise(self, slot: int, lit: int, colours: int, available: int) -> None:
        """Start new lights off as rich as the fed ones that they are like, less the unfed ones."""
        rate, inhibition = 0.0, 0.0
        for other in self.known:
            if other.available and other.lasting:
                rate = max(rate, other.likeness(lit, colours) * other.rate(self.overall))
        for other in self.known:
            if other.available and other.rate(self.overall) < rate / 2:
                inhibition = max(inhibition, other.likeness(lit, colours) * min(other.dry, 1.0))
        self.known[slot].reset(lit, colours, available, max(rate * (1 - inhibition), NAIVE))

    def pass_time(self, slot: int, seconds: float) -> None:
        self.overall /= 1 + seconds / (OVERALL * self.memory)
        self.known[slot].fade(seconds / self.memory)

    def rest(self, nights: float) -> None:
        """Let a break between sessions bring back some of what has been extinguished."""
        for known in self.known:
            known.earned += RECOVERY * nights * max(0.0, known.lasting - known.earned - known.free)
            if known.dry > 1 and known.to_food.overdue(known.dry * self.memory) > 3:
                known.to_food.forget()  # it was wrong about when food comes
            known.mass = min(max((known.lasting / USUAL) ** 0.6, 0.45), 1.2)
            known.awaits_food = known.ended_by_peck = False

    def leanness(self, slot: int, background: float) -> float:
        """Return the log of Herrnstein's re / r.

        Food at other times makes it leaner, as in contrast, and so does food that is neither earned
        nor foretold. Where food comes at a set time the bird waits out the first part, and so the
        part in which it pecks is richer.
        """
        known = self.known[slot]
        rate = known.rate(self.overall)
        contrast = sqrt(min(max((self.overall + 10) / (rate + 10), 0.3), 3.0))
        rate *= 1 + 2 * known.to_food.regularity() * known.nearness
        unearned = known.free * min(self.overall / (known.earned + known.free + LEAST), 1.0)
        return log(contrast * (background + 0.15 * self.overall + UNEARNED * unearned) / rate)

    def time_out(self, slot: int, seconds: float) -> None:
        """Add to a situation's losses the food that it would have given in these `seconds`."""
        known = self.known[slot]
        known.lost += min(3600.0, seconds * known.earned) / (self.memory * known.mass)

    def feed(self, now: float, amount: float, latest: int, since_peck: float) -> None:
        """Credit food to the `latest` situation with keys, and to those that pecks led through."""
        self.usual_amount += (0.02 if self.usual_amount else 1.0) * (amount - self.usual_amount)
        one = 3600 / self.memory * sqrt(amount / self.usual_amount)
        self.overall += one / OVERALL
        contiguity = CONTIGUITY / max(since_peck, CONTIGUITY)
        for slot in range(self.slots.used):
            known = self.known[slot]
            if not known.awaits_food:
                continue
            # Where one peck is all it takes, the bird's own latency is no delay of food.
            one_peck = known.ended_by_peck and known.last_wait > 0.9 * (known.ended - known.began)
            start = known.ended if one_peck else known.began
            known.learn_value(amount / (1 + self.discounting * (now - start)))
            if known.ended_by_peck or slot == latest:
                known.nearness = 1 / (1 + (now - known.ended) / REACH)
                credit = one * known.nearness
                earned = 1.0 if known.ended_by_peck else contiguity * contiguity
                known.earned += credit * earned / known.mass
                known.free += credit * (1 - earned) / known.mass
                known.lasting, known.dry = known.lasting + credit / LASTING, 0.0
                if known.ended_by_peck or now - known.ended < 1:
                    known.to_food.learn(known.ended - known.began)
                if known.last_wait and earned > 0.8:
                    known.paid_wait.learn(known.last_wait)
