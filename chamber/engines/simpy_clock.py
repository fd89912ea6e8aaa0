"""The SimPy engine's clock."""

import ctypes
import math
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from simpy import Environment, Process, Timeout

from chamber.config.errors import InputError, number_in
from chamber.core.box.ending import SessionOver
from chamber.core.clock import Clock


class _Environment(Environment):
    """Keeps its processes, so that the session's end can close them."""

    def __init__(self) -> None:
        super().__init__()
        self.started: list[Generator[Any, Any, Any]] = []

    def peek(self) -> float:
        # SimPy's own catches an error when nothing is due, which is the usual case here.
        return self._queue[0][0] if self._queue else math.inf

    def process(self, generator: Generator[Any, Any, Any]) -> Process:
        process = Process(self, generator)
        self.started.append(generator)
        return process


class SimpyClock(Clock):
    """Waits in `env`, a SimPy environment whose unit is the tick. Each session has a new one."""

    def __init__(self, resolution: float) -> None:
        super().__init__(resolution)
        self.session, self.env = 0, _Environment()

    @property
    def moment(self) -> object:
        """A value that changes for as long as the run gets on, which the watchdog follows."""
        return self.session, self.now

    def restart(self) -> None:
        self.now, self.session, self.env = 0, self.session + 1, _Environment()

    def stop(self) -> None:
        """Close the session's processes, whose `finally` would otherwise run in a later one."""
        while self.env.started:
            with suppress(SessionOver):
                self.env.started.pop().close()

    def advance(self, tick: int) -> bool:
        env = self.env
        if env.started and env.active_process:
            raise InputError("only `trial` may wait or feed; a SimPy process yields a timeout")
        alone = env.peek() > tick
        if not alone:
            tick = math.ceil(env.peek())  # another process may switch a light for the bird to see
        Timeout(env, tick - self.now)
        self.now = tick
        env.step()
        while not alone and env.peek() <= tick:
            env.step()
        return alone


def _patience() -> float:
    """Return the seconds of computing that a procedure or agent may spend on one tick."""
    return number_in("CHAMBER_PATIENCE", least=1) or 10


class _Frozen(InputError):
    def __init__(self) -> None:
        super().__init__(
            f"this loops without letting time pass, or has computed for {_patience():g} s on one "
            "tick; if it needs longer, give the seconds in the variable CHAMBER_PATIENCE"
        )


@contextmanager
def watchdog(clock: SimpyClock) -> Iterator[None]:
    """Raise an error in this thread if it computes on and on while the clock stands still."""
    done, thread = threading.Event(), ctypes.c_ulong(threading.get_ident())
    patience = _patience()

    def watch() -> None:
        moment, since = None, 0.0
        while not done.wait(min(1, patience / 10)):
            if moment != clock.moment:
                moment, since = clock.moment, time.process_time()
            elif time.process_time() - since > patience:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(_Frozen))
                return

    threading.Thread(target=watch, name="watchdog", daemon=True).start()
    try:
        yield
    finally:
        done.set()
