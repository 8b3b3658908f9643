"""The `measure` command."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lookwise.cli.common import OutOption, finish, plain_errors, progress_bar
from lookwise.cli.groups import Chosen, with_groups
from lookwise.cli.measuring import ExportOption, study_options, trial_options
from lookwise.cli.reading import read_options
from lookwise.measures.settings import MeasureSettings

if TYPE_CHECKING:
    from lookwise.formats.model import ReadOptions


@with_groups(of_trials=trial_options, of_study=study_options, reading=read_options)
def measure(
    codes: Annotated[list[Path], typer.Argument(metavar="CODES...", help="Files or folders.")],
    out: OutOption,
    *,
    trials: Annotated[
        Path | None,
        typer.Option(
            help="A table of trials, or coding files that mark them.",
            show_default="each file's own trials, or all of it",
        ),
    ] = None,
    export: ExportOption = None,
    of_trials: Chosen,
    of_study: Chosen,
    reading: "Callable[[], ReadOptions]",
) -> None:
    """Measure looking times, preferences, habituation and reaction times."""
    from lookwise.analysis.measure import measure as run
    from lookwise.codes.timeline import SIDES_NOTE

    with plain_errors(), progress_bar() as progress:
        settings = MeasureSettings.from_options(of_trials() | of_study())
        result = run(
            codes,
            out,
            reading(),
            trials=trials,
            settings=settings,
            exports=export or (),
            progress=progress,
        )
    for warning in result.warnings:
        typer.echo(f"warning: {warning}", err=True)
    if result.trials.empty:
        return finish(0, result.failures, out)
    typer.echo(f"Read {'; '.join(result.recordings['read_as'].unique())}.")
    typer.echo(
        f"Trials: {len(result.trials)}. Marked for exclusion: {result.trials['exclude'].sum()}. "
        f"Stimulus lag: {settings.stimulus_lag_ms:g} ms."
    )
    written = dict.fromkeys(file.relative_to(out).parts[0] for file in result.files)
    typer.echo(f"{SIDES_NOTE}\nWrote {', '.join(written)}.")
    return finish(result.recordings["recording"].nunique(), result.failures, out)
