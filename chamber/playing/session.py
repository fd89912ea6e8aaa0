"""One session of the ordinary chamber, in which a person can take the bird's place."""

from pathlib import Path
from queue import Empty
from time import monotonic
from typing import Any

import numpy as np

from chamber.controllers.med_pc import MedPc
from chamber.controllers.medstate.session.console import Console
from chamber.core.bird.agent import Agent
from chamber.core.bird.pecker import Pecker
from chamber.core.bird.senses import Senses
from chamber.core.clock import FOREVER, Clock
from chamber.core.events import CODE, LIGHT_OFF, LIGHT_ON, REWARD, REWARD_END, STOPPED, TRIAL_START
from chamber.core.session_loop import SessionLoop
from chamber.core.tape import Cells
from chamber.io.columns import EventColumns
from chamber.io.run import Run
from chamber.playing.clock import PacedClock
from chamber.playing.page import live_page, rows
from chamber.playing.server import Server
from chamber.simulation import engine
from chamber.simulation.plan import Plan
from chamber.simulation.problems import Problems
from chamber.simulation.simulated_run import SimulatedRun
from chamber.simulation.subject import Subject

FRAME = 0.02
"""Real seconds between two reports to the page."""
BLIND_JUMP = 60.0
"""How far a jump goes if the box may be waiting for the person, and would wait to the end."""
FORESIGHT = 3600.0
"""How far a jump looks for what a program will do."""
_SEEN = {LIGHT_ON, LIGHT_OFF, REWARD, REWARD_END, TRIAL_START}


class _NeverStarted(BaseException):
    """The person left before the session began."""


class Person(Agent):
    """The agent where there is no bird. A finger can press any key at any time."""

    pecks_dark_keys = True


class Hand(Pecker):
    """Pecks where the person has pressed or, while the person only watches, as the bird would."""

    def __init__(self, senses: Senses) -> None:
        super().__init__(senses)
        self.in_charge = isinstance(self.agent, Person)
        self.pressed = 0

    def next_peck(self) -> int:
        if self.pressed:
            return self.clock.now + 1
        return FOREVER if self.in_charge else super().next_peck()

    def choose(self) -> int:
        key, self.pressed = self.pressed, 0
        return key or super().choose()


class LiveSession(Subject):
    """A bird's first session, which reports to the page and obeys its orders at each wait."""

    def __init__(self, plan: Plan, agent: Agent) -> None:
        super().__init__(plan, agent, 1)
        self.server = Server(live_page(self))
        self._clock = PacedClock(plan.protocol.chamber.resolution, self._hold)
        self._console: Console | None = None
        self._jump_limit = self._passed = 0
        self._started = self._running = False
        self._speed, self._notice = 1.0, ""
        self._pressed_at, self._reported, self._report_at = -1, 0, 0.0
        if isinstance(agent, Person):
            del self.about["agent"]
            self.about["played_by_hand"] = True

    def run(self, out: str | Path | None) -> Run | None:
        """Run the session, write its log to `out`, and tell the page how it ended."""
        try:
            outcome = engine.on_simpy(self, clock=self._clock)
            if outcome.error:
                raise outcome.error
            run = SimulatedRun(self.plan, [outcome.batch], 1)
            if out is not None:
                run.save(out)
        except _NeverStarted:
            return None
        except Exception as error:
            self.server.status = {"ended": f"Error: {error}"}
            raise
        kept = "" if out is None else f" Its log is in {out}."
        self.server.status = {
            "ended": f"The session is over.{kept}",
            "log": rows(outcome.batch.events),
        }
        problems = Problems()
        problems.note(outcome.batch)
        problems.warn(stacklevel=1)
        return run

    def prepare(self, clock: Clock, budget: int, room: int, halt: Cells) -> SessionLoop:
        loop = super().prepare(clock, budget, room, halt)
        self._apparatus = loop.apparatus
        self._hand = loop.apparatus.pecker = Hand(loop.apparatus.senses)
        if isinstance(self.procedure, MedPc):
            self.procedure.attendant = self._await_start
        else:
            self._await_start()
        return loop

    def _await_start(self, console: Console | None = None) -> None:
        """Wait for the page to open and, for a program, for START."""
        self._console = console
        while not self._started:
            self._clock.keep_step(0, 0)
            self._report(0)
            match self._next_order(FRAME):
                case {"do": "stop"}:
                    raise _NeverStarted
                case {"do": "run"} | {"do": "send", "signal": "START"}:
                    self._started = self._running = True
                case {"do": "speed"} as order:
                    self._obey(order)

    def _hold(self, tick: int) -> bool:
        """Wait until real time reaches `tick`. True if the person steps in before that."""
        clock = self._clock
        while not (self._hand.pressed and clock.now <= self._pressed_at):
            if self._jump_limit:
                self._go_on_jumping(tick)
            self._running &= bool(self.server.tabs)
            left = clock.keep_step(self._speed * self._running, tick)
            self._report(tick)
            if order := self._next_order(min(left, FRAME)):
                clock.keep_step(self._speed * self._running, tick)
                clock.reached = min(clock.reached, tick)
                self._jump_limit, self._notice, self._report_at = 0, "", 0.0
                if self._obey(order):
                    self._step_in(tick)
                    return True
            elif not left:
                break
        return False

    def _next_order(self, seconds: float) -> Any:
        try:
            return self.server.orders.get(timeout=seconds)
        except Empty:
            return None

    def _obey(self, order: Any) -> bool:
        """Carry out an order. True if it changes what the chamber is waiting for."""
        hand, keys, console = self._hand, self.plan.protocol.chamber.named_keys, self._console
        match order:
            case {"do": "run" | "pause" as what}:
                self._running = what == "run"
            case {"do": "speed", "speed": int(speed)} if 1 <= speed <= 100:
                self._speed = speed
            case {"do": "jump"}:
                self._begin_jump()
            case {"do": "send", "signal": str(signal)} if console and signal in console.signals:
                self._clock.reached = arrives = console.send(signal)
                sent = {"time": self._clock.seconds(arrives), "signal": signal}
                self.about.setdefault("sent_by_hand", []).append(sent)
                self.about["played_by_hand"] = True
            case {"do": "peck", "key": str(key)} if key in keys:
                hand.pressed, hand.in_charge = keys[key], True
                return True
            case {"do": "swap"} if not isinstance(self.agent, Person):
                hand.in_charge = not hand.in_charge
                return True
            case {"do": "stop"}:
                self._apparatus.ending.reason = STOPPED
                return True
        return False

    def _step_in(self, tick: int) -> None:
        self._pressed_at = self._clock.catch_up(tick)
        self._apparatus.forget_next_peck()
        if self._hand.in_charge:
            self.about["played_by_hand"] = True

    def _begin_jump(self) -> None:
        clock, console = self._clock, self._console
        is_foreseen = console and console.switches_within(clock.ticks(FORESIGHT))
        is_blind = self._hand.in_charge and not is_foreseen
        self._jump_limit = int(clock.reached) + clock.ticks(BLIND_JUMP) if is_blind else FOREVER
        self._passed = self._apparatus.recorder.count

    def _go_on_jumping(self, tick: int) -> None:
        """End the jump at an event that can be seen, or at its limit if no timer is running."""
        log, apparatus = self._apparatus.recorder, self._apparatus
        new, self._passed = log.events[self._passed : log.count], log.count
        if CODE in new and self._hand.in_charge:  # what was foreseen may be only a train of pulses
            limit = self._clock.now + self._clock.ticks(BLIND_JUMP)
            self._jump_limit = min(self._jump_limit, limit)
        is_timer = tick < apparatus.ending.due or not apparatus.view.available
        if not _SEEN.isdisjoint(new):
            self._jump_limit = 0
        elif tick <= self._jump_limit or (is_timer and not self._console):
            self._clock.reached = tick
        else:
            self._clock.reached, self._jump_limit = self._jump_limit, 0
            self._notice = "The box may be waiting for you, so the jump stopped after a minute."

    def _report(self, tick: int) -> None:
        if monotonic() < self._report_at:
            return
        clock, console, log = self._clock, self._console, self._apparatus.recorder
        status = {
            "time": clock.seconds(int(min(clock.reached, tick))),
            "started": self._started,
            "running": self._running,
            "speed": self._speed,
            "by_hand": self._hand.in_charge,
            "has_bird": not isinstance(self.agent, Person),
            "notice": self._notice,
        }
        if console:
            status["signals"] = console.signals
            status["states"] = [(f"S.S.{n}", f"S{state}") for n, state in console.states().items()]
            shown = sorted(console.shown().items())
            status["shown"] = [(f"{n} {label}", f"{value:.8g}") for n, (label, value) in shown]
        columns = log.ticks, log.trials, log.events, log.keys, log.details, log.values
        ticks, trial, event, key, detail, value = (
            np.asarray(column)[self._reported : log.count] for column in columns
        )
        words = self.about["ports"], self._details + self.noted.details()
        times = ticks * clock.microseconds / 1e6
        new = EventColumns(times, trial, event, key, detail, value, *words)
        self.server.events += rows(new)
        self.server.status = status
        self._reported, self._report_at = log.count, monotonic() + FRAME
