"""The `chamber` command. Each imports what it needs only when it runs, so that all start fast."""

import atexit
import gc
import io
import os
import pkgutil
import signal
import sys
import warnings
from importlib import import_module
from typing import Any

import typer

from chamber.cli import commands
from chamber.config.errors import InputError

app = typer.Typer(
    help="A virtual operant chamber: dry-run protocols, make synthetic logs, analyse real ones.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in pkgutil.iter_modules(commands.__path__):
    app.command(module.name)(import_module(f"{commands.__name__}.{module.name}").command)


def main() -> None:
    gc.set_threshold(200_000)  # nearly all that a command makes lives to its end
    atexit.register(gc.freeze)  # and need not be searched for cycles then
    if isinstance(sys.stdout, io.TextIOWrapper):  # a redirected one on Windows lacks most letters
        sys.stdout.reconfigure(errors="replace")
    warnings.showwarning = _show_warning
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # end as tidily as after Ctrl-C
    try:
        try:
            app(prog_name="chamber")
        finally:
            sys.stdout.flush()
    except InputError as error:
        _fail(error)
    except MemoryError:
        _fail("out of memory; ask for fewer or shorter sessions at a time")
    except OSError as error:  # such as a full disk under redirected output
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the exit flushes again
        _fail(f"{error.filename or 'the output'}: {error.strerror or error}")


def _fail(cause: object) -> None:
    print(f"Error: {cause}", file=sys.stderr)
    sys.exit(2)


def _show_warning(message: Warning | str, *where: Any, **more: Any) -> None:
    print(f"Warning: {message}", file=sys.stderr)
