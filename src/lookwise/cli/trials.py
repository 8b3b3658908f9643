"""The `trials` command."""

from pathlib import Path
from typing import Annotated

import typer

from lookwise.cli.common import WorkersOption, finish, plain_errors, progress_bar


def trials(
    videos: Annotated[list[Path], typer.Argument(metavar="VIDEO...", help="Files or folders.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The table to write, as CSV.")],
    sounds: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="Stimulus sounds or videos to find in the sound."),
    ] = None,
    region: Annotated[
        str | None,
        typer.Option(metavar="X,Y,W,H", help="The part of the picture that shows the stimulus."),
    ] = None,
    pyhab: Annotated[
        Path | None,
        typer.Option(
            metavar="LOG",
            help="PyHab's timing log, or a folder of them. It needs --sync-ms or --sounds.",
        ),
    ] = None,
    sync_ms: Annotated[
        float | None, typer.Option(help="When the log's --sync-event came, in a player.")
    ] = None,
    sync_event: Annotated[
        str | None,
        typer.Option(
            metavar="EVENT",
            help="The log's event at --sync-ms or at the sounds, such as 2:startTrial.",
            show_default="startTrial, and for sounds startAttnGetter",
        ),
    ] = None,
    stimuli: Annotated[
        Path | None,
        typer.Option(
            metavar="TABLE", help="Columns for each stimulus, such as duration_ms and target_side."
        ),
    ] = None,
    workers: WorkersOption = None,
) -> None:
    """Find each trial's times from the sound, the picture or PyHab's log."""
    from lookwise.analysis.trials import find_trials

    with plain_errors(), progress_bar() as progress:
        found = find_trials(
            videos,
            out,
            sounds=sounds or None,
            region=region,
            pyhab=pyhab,
            sync_ms=sync_ms,
            sync_event=sync_event,
            stimuli=stimuli,
            workers=workers,
            progress=progress,
        )
    for warning in found.warnings:
        typer.echo(f"warning: {warning}", err=True)
    counts = found.trials["recording"].value_counts(sort=False)
    for name, count in counts.items():
        typer.echo(f"{name}: {count} {'trial' if count == 1 else 'trials'}")
    finish(len(counts), found.failures, out)
