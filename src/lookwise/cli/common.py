"""What the commands share: options, the progress bar, and the way errors end a run."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from lookwise.errors import LookwiseError, UsageError

InputsArgument = Annotated[
    list[Path], typer.Argument(metavar="INPUT...", help="Files or folders.", show_default=False)
]
OutOption = Annotated[Path, typer.Option("--out", "-o", help="The folder for the results.")]
StillsOption = Annotated[
    bool | None,
    typer.Option("--stills", help="Frames are unrelated pictures: no tracking or smoothing."),
]
OverlayOption = Annotated[
    bool, typer.Option("--overlay", help="Also write a copy with the results drawn on it.")
]
ForgetOption = Annotated[
    list[str] | None,
    typer.Option(metavar="OPTION", help="Set a remembered option back to its default, or all."),
]
WorkersOption = Annotated[
    int | None, typer.Option(min=1, help="Cores to use.", show_default="all, up to 8")
]
SchedulerOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Decode on this Dask cluster, which shares your files."),
]


def start_worker(observer: str, scheduler: str | None) -> None:
    """Let a worker load a module of `vision` while the command loads the rest."""
    if scheduler is None:
        from lookwise.parallel.workers import start_worker_early

        start_worker_early(f"lookwise.vision.{observer}")


@contextmanager
def plain_errors() -> Iterator[None]:
    """Show a user's error as one line. Exit with 2 for a wrong call and 1 for a bad input."""
    try:
        yield
    except (LookwiseError, OSError) as error:
        typer.echo(f"error: {error}", err=True)
        raise typer.Exit(2 if isinstance(error, UsageError) else 1) from error


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Yield a `batch.Progress` that draws a bar with the time left, on a terminal only."""
    from rich.console import Console
    from rich.progress import Progress, TextColumn

    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description:.40}", markup=False),
        *Progress.get_default_columns()[1:],
    )
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=1.0)
        yield lambda name, done: bar.update(task, description=name, completed=done)


def warn(name: str, warnings: Sequence[str]) -> None:
    for warning in warnings:
        typer.echo(f"warning: {name}: {warning}", err=True)


def warn_of_other_files(inputs: Sequence[Path], *also: str) -> None:
    """Count the files in the folders named that are no video or photo, nor end as `also`."""
    from lookwise.media.index import MEDIA_SUFFIXES
    from lookwise.results.recordings import passed_over

    for warning in passed_over(
        inputs, lambda file: file.suffix.lower() in {*MEDIA_SUFFIXES, *also}
    ):
        typer.echo(f"warning: {warning}", err=True)


def warn_of_unread_codes(inputs: Sequence[Path], format: str | None) -> None:
    from lookwise.formats.finding import find_codes, unread_in

    for warning in unread_in(inputs, find_codes(inputs, format)):
        typer.echo(f"warning: {warning}", err=True)


def say_kept(kept: Mapping[str, Sequence[str]]) -> None:
    """Say which options were remembered, once for all the results that kept the same."""
    names = defaultdict(list)
    for name, options in kept.items():
        if options:
            names[" ".join(options)].append(name)
    for typed, (first, *others) in names.items():
        whose = f"{first} and {len(others)} more" if others else first
        typer.echo(f"{whose}: kept from the last run: {typed}")
    if names:
        typer.echo("To drop one, give --forget with its name.")


def finish(done: int, failures: Sequence[LookwiseError], out: Path) -> None:
    """Say where the results are, list the inputs that failed, and exit with 1 if any did."""
    if done:
        typer.echo(f"{done} done, {len(failures)} failed. The results are in {out}")
    for failure in failures:
        typer.echo(f"error: {failure}", err=True)
    if failures:
        raise typer.Exit(1)
