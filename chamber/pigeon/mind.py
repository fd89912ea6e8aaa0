"""Follows what the pigeon perceives, teaches its memories, and keeps its cues up to date."""

from math import exp, log

from chamber.core.bird.view import View
from chamber.core.clock import DAY
from chamber.core.compile_hints import seldom
from chamber.pigeon import cues as cue
from chamber.pigeon.cues import FED, ONSET, STAY, UNTIMED, Cues
from chamber.pigeon.options import Options
from chamber.pigeon.situations import Situations

AT_ONCE = 0.11
"""A change within so many seconds of a peck seems to be its doing."""
BLINK = 0.3
"""Keys that are off for less than so many seconds seem never to have gone."""
DOUBLE = 0.165
"""Two pecks within so many seconds are one movement."""
BEAT = 0.6
"""Two pecks within so many seconds are part of a run."""
REVIEW = 2.0
"""The seconds for which the slow cues are left as they are, unless something happens."""
BREAK = -0.6
"""The log of the share of the time before food that it waits out."""
MEAL = 300.0
"""The seconds of eating at which `when_full` has its stated effect."""
DIGESTION = 7200.0


class Mind:
    """The pigeon's memories, and its place in the present. Times are seconds into the session."""

    situations: Situations
    options: Options
    cues: Cues
    background: float
    sample_memory: float

    showing: int
    """The situation that is on, or -1 during food."""
    latest: int
    """The last situation with keys, or -1."""
    sample: int
    """The last situation whose lights went out, or -1."""
    eaten: float
    fed: bool
    """Whether food has come since keys were last on."""
    ate_at: float
    pecked_at: float
    waiting_since: float
    faded_at: float
    changed_over: bool

    def __init__(
        self, background: float, memory: float, discounting: float, sample_memory: float
    ) -> None:
        self.situations, self.options = Situations(memory, discounting), Options(discounting)
        self.cues, self.background, self.sample_memory = Cues(), background, sample_memory
        self.eaten = 0.0
        self.start_session(DAY, 0.0)

    @seldom
    def start_session(self, gap: float, prefed: float) -> None:
        self.situations.rest(min(gap / (DAY / 2), 1.0))
        self.options.start_session()
        self.eaten = self.eaten * exp(-min(gap, DAY) / DIGESTION) + prefed
        self.showing = self.latest = self.sample = -1
        self.ate_at = self.pecked_at = -DAY
        self.waiting_since = self.faded_at = 0.0
        self.fed = self.changed_over = False
        self.cues.here = 0

    def peck(self, view: View, key: int) -> None:
        if self.showing < 0:
            return
        now, cues, situation = view.now, self.cues, self.situations.known[self.showing]
        situation.last_wait = wait = max(now - self.waiting_since, 0.01)
        length, running = log(wait), cues.start == STAY
        situation.usual_wait += 0.01 * (length - situation.usual_wait)
        self.options.peck(key, now)
        self.changed_over = cues.here != 0 and key != cues.here
        self.pecked_at = self.waiting_since = now
        cues.here, cues.start = key, STAY
        cues.wait[cue.CHANGED] = float(self.changed_over)
        cues.wait[cue.DOUBLED] = float(running and wait < DOUBLE)
        cues.wait[cue.WAITED] = min(length, 3.0) if running and wait >= DOUBLE else 0.0
        cues.wait[cue.BEAT] = float(running and DOUBLE <= wait < BEAT and not self.changed_over)
        visit = 0.0 if self.changed_over else cues.wait[cue.VISIT]
        cues.wait[cue.VISIT] = visit + 0.2 * (1 - visit) if key != view.available else 0.0
        cues.wait[cue.JUST_FED] = 0.0
        self._note_side(view.sides, view.available)
        if now - self.faded_at >= REVIEW or not running:
            self._review(now, view.sides)
        self._time(False)

    @seldom
    def receive_food(self, view: View, amount: float) -> None:
        now, situations = view.now, self.situations
        self._fade(now)
        if self.showing >= 0:
            situations.known[self.showing].ended = now
        if self.latest >= 0 and now - self.pecked_at < AT_ONCE:
            situation = situations.known[self.latest]
            situation.paid_changes += 0.05 * (float(self.changed_over) - situation.paid_changes)
        situations.feed(now, amount, self.latest, now - self.pecked_at)
        self.options.feed(now, amount)
        self.eaten += 1.0  # so that a pellet, which takes no time, counts too
        self.showing, self.sample, self.fed, self.ate_at = -1, -1, True, now

    @seldom
    def notice(self, view: View) -> None:
        now = view.now
        self._fade(now)
        if view.feeding:
            self.showing = -1
            return
        if self.showing < 0 and self.ate_at >= 0:
            self.eaten += max(0.0, now - self.ate_at - 1)
            self.ate_at, self.fed = now, True
        slot = self.situations.find(view)
        if slot != self.showing:
            if self.showing >= 0:
                self._leave(view, slot)
            self._enter(view, slot)

    def _leave(self, view: View, following: int) -> None:
        now, old = view.now, self.situations.known[self.showing]
        old.ended = now
        if old.available:
            old.ended_by_peck = now - self.pecked_at < AT_ONCE
            self.options.lights_changed(old.ended_by_peck)
        if old.lit & ~view.lit or old.colours & ~view.colours:
            self.sample = self.showing
        if now - self.pecked_at < AT_ONCE and (view.lit & ~old.lit or view.colours & ~old.colours):
            self.options.hear(old.value, self.situations.known[following].value)

    @seldom
    def _enter(self, view: View, slot: int) -> None:
        now, cues, new = view.now, self.cues, self.situations.known[slot]
        self.showing = slot
        if not new.available:
            new.begin(now)
            return
        old = self.situations.known[max(self.latest, 0)]
        dark = now - max(old.ended, self.ate_at) if self.latest >= 0 else DAY
        again, self.waiting_since = slot == self.latest, now
        if again and dark < BLINK and not self.fed:
            new.ended_by_peck = self.options.decisive = False
            return
        if dark >= BLINK or new.available & new.available - 1:
            self.options.give_up()
        if again and new.ended_by_peck and not self.fed:
            self.situations.time_out(slot, dark)
        same_keys = old.available == new.available and old.colours == new.colours
        if dark >= BLINK or not same_keys:
            cues.here = 0
        if dark < BLINK and self.fed:
            cues.start = FED
        else:
            cues.start = STAY if now - self.pecked_at < AT_ONCE else ONSET
        if self.latest >= 0:  # a trial is an occasion for food, however brief it is
            new.fade(min(dark, 10.0) / self.situations.memory)
        new.begin(now)
        self.latest, self.fed = slot, False
        self._offer(view, dark)
        for index in range(cue.VISIT if cues.here else cue.VISIT + 1):
            cues.wait[index] = 0.0
        cues.wait[cue.JUST_FED] = float(cues.start == FED)
        self._note_side(view.sides, view.available)
        self._review(now, view.sides)
        self._time(True)

    def _offer(self, view: View, dark: float) -> None:
        options, now = self.options, view.now
        options.offer(view, dark)
        if options.offered & options.offered - 1:
            options.read_signs(self.showing, now)
            if self.sample >= 0 and self.sample != self.showing:
                sample = self.situations.known[self.sample]
                trace = exp((sample.ended - now) / self.sample_memory)
                options.signs.add_sample(self.sample, max(sample.ended - sample.began, 0.0), trace)

    def _note_side(self, sides: int, available: int) -> None:
        here, wait = self.cues.here, self.cues.wait
        side = 0.0
        if here & sides and here != available:
            side = 1.0 if here == sides & sides - 1 else -1.0
        wait[cue.ON_RIGHT], wait[cue.REACHED_RIGHT] = side, side * wait[cue.CHANGED]

    @seldom
    def _fade(self, now: float) -> None:
        seconds, situations = now - self.faded_at, self.situations
        self.faded_at = now
        self.eaten /= 1 + seconds / DIGESTION
        if self.showing >= 0:
            situations.pass_time(self.showing, seconds)
            if situations.known[self.showing].available:
                self.options.fade(seconds, 0.0)

    @seldom
    def _review(self, now: float, sides: int) -> None:
        self._fade(now)
        situation, wait = self.situations.known[self.showing], self.cues.wait
        near, warm = 1 / (1 + (now - self.ate_at) / 8), 1 / (1 + now / 150)
        wait[cue.NEAR_FOOD] = near * near if self.cues.start == STAY else 0.0
        wait[cue.WARMING], wait[cue.HOURS] = warm * warm, min(now / 3600, 1.5) - 0.5
        wait[cue.LEAN] = self.situations.leanness(self.showing, self.background)
        wait[cue.OVERDUE] = situation.to_food.overdue(now - situation.began)
        wait[cue.FULL] = min(self.eaten * self.eaten / (MEAL * MEAL), 6.0)
        wait[cue.TIMEOUTS] = situation.lost / (situation.lost + situation.earned + 1)
        paid = situation.paid_wait
        wait[cue.WAITING_PAYS] = min(paid.mean - situation.usual_wait, 1.5) if paid.count else 0.5
        if self.options.offered & self.options.offered - 1:
            wait[cue.CHANGING_PAYS] = log(4 * situation.paid_changes + 0.4)
            self.options.appraise(self.cues, sides)
        else:
            wait[cue.CHANGING_PAYS] = 0.0
        self.cues.reviewed = True

    def _time(self, at_onset: bool) -> None:
        """Work out whether to wait for food: from the lights' onset, or from each peck."""
        situation, cues = self.situations.known[self.showing], self.cues
        spacing, pause = situation.paid_wait.earliest(), situation.to_food.earliest() + BREAK
        cues.timed, cues.due = UNTIMED, 0.0
        if at_onset and pause > max(spacing, 0.0):
            cues.timed, cues.due = min(4 * pause - 3, 4.0), pause
        elif spacing > 0:
            cues.timed, cues.due = min(4 * spacing - 3, 2.0), situation.paid_wait.soon()
