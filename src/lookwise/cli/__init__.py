"""The `lookwise` command. Heavy imports wait inside each command, so that `--help` is quick."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from lookwise.cli import (
    codes,
    demo,
    lookit,
    report,
    review,
    room,
    screen,
    training,
    training_screen,
)
from lookwise.version import __version__

atexit.register(gc.freeze)  # collecting the libraries' objects would add 0.1 s to each command
training_screen.register(training.train, training.evaluate)
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for module in (demo, screen, room, lookit, codes, review, report, training):
    app.add_typer(module.commands)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"lookwise {__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Where people look, from ordinary video. Nothing leaves this machine."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a log file lacks most letters
        sys.stdout.reconfigure(errors="backslashreplace")
