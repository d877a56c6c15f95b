"""The command line. Each command parses, calls and prints, and imports what it needs when run."""

import atexit
import gc
import logging
import os
import signal
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from activeloc.cli import calibrate
from activeloc.cli.check import check
from activeloc.cli.devices import devices
from activeloc.cli.evaluate import evaluate
from activeloc.cli.experiment import experiment
from activeloc.cli.init import init
from activeloc.cli.locate import locate
from activeloc.cli.run import run
from activeloc.cli.simulate import simulate
from activeloc.errors import DeviceError, InputError

_THREAD_COUNTS = (
    "MKL_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)

app = typer.Typer(
    name="activeloc",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("activeloc", version("activeloc"))
        raise typer.Exit


@app.callback()
def _activeloc(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Turn a robot's head toward whoever speaks. To see it work, try: activeloc run"""


# The commands, in the order of --help.
app.command()(run)
app.command()(locate)
app.command()(simulate)
app.command()(evaluate)
app.add_typer(calibrate.app, name="calibrate")
app.command()(devices)
app.command()(init)
app.command()(check)
app.command()(experiment)


class _Warnings(logging.Handler):
    """Prints what the library logs. A file may be read twice, but is warned of once."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._said: set[tuple[str, str]] = set()

    def emit(self, record: logging.LogRecord) -> None:
        from activeloc.cli.console import warn

        key = record.name, record.getMessage()
        if key not in self._said:
            warn(record.getMessage())
        if record.name.startswith("activeloc.files"):
            self._said.add(key)


def main(arguments: Sequence[str] | None = None) -> None:
    # The matrices are small: spare threads would only spin.
    for name in _THREAD_COUNTS:
        os.environ.setdefault(name, "1")
    # As on Ctrl-C, the head brakes and files are closed. An SSH link that drops sends SIGHUP.
    for stop in signal.Signals:
        if stop.name in ("SIGTERM", "SIGHUP") and signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, signal.default_int_handler)
    atexit.register(gc.freeze)  # or the exit spends half a second collecting what was imported
    logging.getLogger("activeloc").handlers = [_Warnings()]
    try:
        app(arguments, prog_name="activeloc")  # ends quietly on Ctrl-C and on a closed pipe
    except (InputError, DeviceError) as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str) -> None:
    from activeloc.cli.console import printable

    print("error:", printable(message), file=sys.stderr)
    sys.exit(2)
