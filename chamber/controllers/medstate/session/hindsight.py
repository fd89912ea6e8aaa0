"""Lets an agent learn a reward again, once it is known what the reward came to."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy, deepcopy
from typing import Any, cast

from chamber.core.bird.agent import Agent
from chamber.core.bird.senses import Senses
from chamber.core.bird.view import View


class Hindsight:
    """Stands between the senses and the agent, and keeps all that passes during a reward.

    An agent learns an amount as the food begins, and may then change it by pecking. If so, the
    agent is put back as it was, and told it all again with the amount that it really got.
    """

    def __init__(self, senses: Senses) -> None:
        self._senses, self._agent = senses, senses.agent
        self._before: dict[str, Any] = {}
        self._lesson: tuple[int, float, float] | None = None
        self._since: list[tuple[str, tuple[Any, ...]]] = []
        """What the agent has been told since the lesson: its methods, and their arguments."""
        self._awaits_lesson = False

    @contextmanager
    def watching(self) -> Iterator[None]:
        self._senses.agent = cast(Agent, self)
        try:
            yield
        finally:
            self._senses.agent = self._agent

    @contextmanager
    def rewarding(self) -> Iterator[None]:
        """The lesson that is learnt in here, if any, can be corrected until `forget`."""
        self._awaits_lesson = True
        yield
        self._awaits_lesson = False

    def correct(self, amount: float) -> None:
        if self._lesson and amount != self._lesson[1]:
            for name, value in deepcopy(self._before).items():
                setattr(self._agent, name, value)
            self._lesson = self._lesson[0], amount, self._lesson[2]
            self._agent.learn(*self._lesson)
            for method, arguments in self._since:
                getattr(self._agent, method)(*arguments)

    def forget(self) -> None:
        self._lesson, self._since = None, []

    # What the senses tell an agent

    def learn(self, option: int, amount: float, delay: float) -> None:
        if self._awaits_lesson:
            state = vars(self._agent).keys() - self._agent.setting_names()
            self._before = deepcopy({name: getattr(self._agent, name) for name in state})
            self._lesson = option, amount, delay
        elif self._lesson:
            self._since.append(("learn", (option, amount, delay)))
        self._agent.learn(option, amount, delay)

    def notice(self, view: View) -> None:
        if self._lesson:
            self._since.append(("notice", (_still(view),)))
        self._agent.notice(view)

    def pecked(self, view: View, key: int) -> None:
        if self._lesson:
            self._since.append(("pecked", (_still(view), key)))
        self._agent.pecked(view, key)


def _still(view: View) -> View:
    """`view` as it is at this moment."""
    still = copy(view)
    still.clock = copy(view.clock)
    return still
