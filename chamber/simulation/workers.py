"""The one way in which work is shared among the cores: for `run`, `sweep` and `fit` alike."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import contextmanager
from itertools import islice
from typing import Any, Literal

from chamber.config.errors import InputError, number_in
from chamber.core.tape import Cells, shared

Place = Literal["here", "threads", "processes"] | Executor
"""Where jobs run. Threads suit compiled code, which lets go of the GIL."""

_thread = threading.local()


def cores() -> int:
    """Count the cores that this process may use, unless CHAMBER_CORES says how many."""
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    return int(number_in("CHAMBER_CORES", least=1) or len(allowed) or os.cpu_count() or 1)


def can_be_sent(work: object) -> bool:
    """Whether `work` can go to another process. It cannot if it holds an open file, say."""
    from loky.backend.reduction import dumps

    try:
        dumps(work)
    except Exception:
        return False
    return True


def halt_cell() -> Cells:
    """Return a cell that is set when this thread's job should stop, as after Ctrl-C."""
    cell: Cells = getattr(_thread, "halt", None) or shared([0])
    return cell


def finished[T](
    jobs: Iterable[Callable[[], T]], place: Place, more: deque[Callable[[], T]] | None = None
) -> Generator[tuple[Any, T]]:
    """Run the jobs, and yield each with its result. Jobs put in `more` meanwhile go first."""
    fresh = iter(jobs)

    def following() -> Callable[[], T] | None:
        return more.popleft() if more else next(fresh, None)

    if place == "here":
        yield from ((job, job()) for job in iter(following, None))
        return
    running: dict[Future[T], Callable[[], T]] = {}
    at_once = 2 * cores() if isinstance(place, str) else 4096
    with _executor(place) as executor:
        try:
            while True:
                for job in islice(iter(following, None), at_once - len(running)):
                    running[executor.submit(job)] = job
                if not running:
                    return
                # The timeout lets Ctrl-C through on Windows.
                for future in wait(running, timeout=0.2, return_when=FIRST_COMPLETED).done:
                    yield running.pop(future), future.result()
        except BrokenExecutor as error:
            raise InputError(
                "a worker died, perhaps for lack of memory; a sweep with `out` goes on from here"
            ) from error
        finally:
            for future in running:
                future.cancel()


@contextmanager
def _executor(place: Place) -> Iterator[Executor]:
    if not isinstance(place, str):
        yield place
    elif place == "threads":
        halt = shared([0])
        with ThreadPoolExecutor(cores(), "", setattr, (_thread, "halt", halt)) as threads:
            try:
                yield threads
            finally:
                halt[0] = 1.0
    else:
        from loky import get_reusable_executor

        with _safe_path():
            processes = get_reusable_executor(
                cores(), initializer=_end_with, initargs=(os.getpid(),)
            )
            try:
                yield processes
            except KeyboardInterrupt:  # which only this process has, if it came as SIGTERM
                processes.shutdown(kill_workers=True)
                raise


@contextmanager
def _safe_path() -> Iterator[None]:
    """Keep new processes from importing the files in the user's folder in place of Python's own."""
    was_set = "PYTHONSAFEPATH" in os.environ
    os.environ.setdefault("PYTHONSAFEPATH", "1")
    try:
        yield
    finally:
        if not was_set:
            os.environ.pop("PYTHONSAFEPATH", None)


def _end_with(parent: int) -> None:
    """End this worker when the process that started it ends, even by a kill."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.getppid() == parent or os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
