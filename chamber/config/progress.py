"""A progress bar for work that turns out to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

QUIET_SECONDS = 1.5


@contextmanager
def progress(what: str, total: int) -> Iterator[Callable[[int], None]]:
    """Give a function to call with each count done. A bar shows in a terminal or a notebook."""
    started, done, bar = time.monotonic(), 0, None
    is_watched = sys.stderr is not None and (sys.stderr.isatty() or "IPython" in sys.modules)

    def advance(count: int) -> None:
        nonlocal done, bar
        done += count
        if bar is None and is_watched and time.monotonic() - started > QUIET_SECONDS:
            from rich.console import Console
            from rich.progress import MofNCompleteColumn, Progress

            console = Console(stderr=True)
            columns = *Progress.get_default_columns(), MofNCompleteColumn()
            hidden = not (console.is_terminal or console.is_jupyter)
            bar = Progress(*columns, console=console, transient=True, disable=hidden)
            stack.enter_context(bar).add_task(what)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done, total=max(total, done))

    with ExitStack() as stack:
        yield advance
