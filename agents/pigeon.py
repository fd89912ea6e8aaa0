from numpy.random import Generator

from chamber import NEVER, View, each, state
from chamber.pigeon.traits import Traits


class Pigeon(Traits):
    """One bird for any protocol: it learns whether, when and where to peck, and drifts.

    It learns only from lights, its own pecks, food and time. The birds of a run differ from each
    other, but for the settings that are given.
    """

    compiled = True

    _intended: int = state(0)
    """The key that was drawn along with the present wait, or 0."""

    def start_session(self, view: View, gap: float) -> None:
        self.mind.start_session(gap, self.prefed)
        self.wandering.start_session()

    def notice(self, view: View) -> None:
        self.mind.notice(view)
        self._get_ready(view)

    def pecked(self, view: View, key: int) -> None:
        self.mind.peck(view, key)
        self._get_ready(view)

    def receive_food(self, view: View, amount: float) -> None:
        if amount > 0:
            self.mind.receive_food(view, amount)

    def _get_ready(self, view: View) -> None:
        self._intended = 0
        self.acts.prepare(view.available)

    def pause(self, view: View, rng: Generator) -> float:
        if view.feeding:
            return NEVER
        if self.wandering.step(rng):
            self.mind.cues.reviewed = True
            self.acts.prepare(view.available)
        self._intended = self.acts.draw_key(view.available, rng)
        return max(self.shortest_pause, self.acts.draw_wait(self._intended, rng))

    def weights(self, view: View, out: list[float]) -> None:
        if self._intended & view.available:
            out[self._intended] = 1.0
            return
        for key in each(view.available):
            out[key] = self.acts.weight(key, view.available)

    def pecks_after(self, view: View, key: int, seconds: float) -> float:
        total = 0.0
        for other in each(view.available):
            total += self.acts.weight(other, view.available)
        chance = self.acts.weight(key, view.available) / total
        if view.feeding or seconds <= self.shortest_pause:
            return chance
        return chance * self.acts.lasts(key, seconds)
