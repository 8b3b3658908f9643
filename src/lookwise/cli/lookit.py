"""`lookwise lookit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lookwise.cli import measure
from lookwise.cli.common import (
    ForgetOption,
    OutOption,
    SchedulerOption,
    WorkersOption,
    finish,
    plain_errors,
    progress_bar,
    say_kept,
    start_worker,
)
from lookwise.cli.screen import LayoutOption

if TYPE_CHECKING:
    from lookwise.lookit.run import LookitResult

commands = typer.Typer()


@commands.command()
def lookit(
    context: typer.Context,
    download: Annotated[
        list[Path],
        typer.Argument(
            metavar="DOWNLOAD...",
            help="The video zip or folder, and the all-responses JSON (or the frame-data CSVs "
            "with the overview CSV). A folder that holds them will do.",
            show_default=False,
        ),
    ],
    out: OutOption,
    design: Annotated[
        Path | None,
        typer.Option(help="A table that gives trials a target side, word onset or condition."),
    ] = None,
    field: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="A field of each trial's data to copy.")
    ] = None,
    export: measure.ExportOption = None,
    layout: LayoutOption = None,
    mirrored: Annotated[
        list[str] | None,
        typer.Option(metavar="RESPONSE", help="A response whose camera mirrored the picture."),
    ] = None,
    not_mirrored: Annotated[
        list[str] | None, typer.Option(metavar="RESPONSE", help="A response whose camera did not.")
    ] = None,
    forget: ForgetOption = None,
    delete_withdrawn: Annotated[
        bool,
        typer.Option(
            "--delete-withdrawn", help="Delete all that was derived from responses without consent."
        ),
    ] = False,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    look_away_ms: measure.LookAwayOption = [2000],  # noqa: B006 (never changed)
    min_looking_ms: measure.MinLookingOption = 0,
    max_trial_ms: measure.MaxTrialOption = None,
    window_ms: measure.WindowOption = None,
    window_from: measure.WindowFromOption = None,
    stimulus_lag_ms: measure.LagOption = 0,
    min_coverage: measure.MinCoverageOption = 0.5,
    habituation: measure.HabituationOption = None,
) -> None:
    """Code a Lookit download into a table of trials and a report."""
    start_worker("faces.observer", scheduler)
    from lookwise.lookit.run import code_lookit
    from lookwise.measures.settings import Habituation, MeasureSettings

    if both := set(mirrored or ()) & set(not_mirrored or ()):
        raise typer.BadParameter(f"{min(both)} is also --not-mirrored", param_hint="--mirrored")
    typed = {name for name in context.params if _was_typed(context, name)}
    settings = {name: context.params[name] for name in typed & vars(MeasureSettings()).keys()}
    with plain_errors(), progress_bar() as progress:
        if "look_away_ms" in settings:
            settings["look_away_ms"] = tuple(look_away_ms)
        if "habituation" in settings:
            settings["habituation"] = Habituation(settings["habituation"])
        result = code_lookit(
            download,
            out,
            design=design,
            fields=field or None,
            settings=settings,
            exports=export or None,
            layout=layout.value if layout else None,
            forget=forget or (),
            mirrored=dict.fromkeys(mirrored or (), True) | dict.fromkeys(not_mirrored or (), False),
            delete_withdrawn=delete_withdrawn,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    summarise(result)
    say_kept({out.name: result.kept})
    finish(len(result.responses), result.failures, out)


def summarise(result: "LookitResult") -> None:
    from lookwise.codes.timeline import SIDES_NOTE

    def counted(table: Any, column: str) -> str:
        return ", ".join(f"{name} ({n})" for name, n in table[column].value_counts().items())

    for warning in result.warnings:
        typer.echo(f"warning: {warning}", err=True)
    trials, responses = result.trials, result.responses
    typer.echo(f"Responses: {len(responses)}. Trials: {len(trials)}.")
    if len(trials):
        typer.echo(
            f"Trials marked for exclusion: {trials['exclude'].sum()}. "
            f"Stimulus lag: {trials['stimulus_lag_ms'].iloc[0]:g} ms.\n"
            f"Quality: {counted(responses, 'quality')}. Mirrored: {counted(responses, 'mirrored')}."
        )
    if len(result.skipped):
        typer.echo(f"Listed in skipped.csv: {counted(result.skipped, 'reason')}.")
    typer.echo(f"{SIDES_NOTE}\nOpen {result.report} first.")


def _was_typed(context: typer.Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"
