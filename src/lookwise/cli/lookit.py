"""`lookwise lookit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lookwise.cli.common import OutOption, finish, plain_errors, progress_bar, say_kept
from lookwise.cli.groups import Chosen, with_groups
from lookwise.cli.measuring import ExportOption, MeasuringCommand, study_options, trial_options
from lookwise.cli.screen import coding_options, parse_face

if TYPE_CHECKING:
    from lookwise.lookit.run import LookitResult

commands = typer.Typer()


@commands.command(cls=MeasuringCommand)
@with_groups(coding=coding_options, of_trials=trial_options, of_study=study_options)
def lookit(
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
    *,
    design: Annotated[
        Path | None,
        typer.Option(help="A table that gives trials a target, word onset or condition."),
    ] = None,
    field: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="A field of each trial's data to copy.")
    ] = None,
    frame_events: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KIND=START[,END]", help="The events that bound a custom frame's trial."
        ),
    ] = None,
    export: ExportOption = None,
    mirrored: Annotated[
        list[str] | None,
        typer.Option(metavar="RESPONSE", help="A response whose camera mirrored the picture."),
    ] = None,
    not_mirrored: Annotated[
        list[str] | None, typer.Option(metavar="RESPONSE", help="A response whose camera did not.")
    ] = None,
    face: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[RESPONSE=]X,Y[,MS]",
            help="A pixel on the child's face, in one response or in all.",
            show_default="the youngest",
        ),
    ] = None,
    sounds: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The stimulus sounds or videos, to measure their lag."),
    ] = None,
    delete_withdrawn: Annotated[
        bool,
        typer.Option(
            "--delete-withdrawn", help="Delete all that was derived from responses without consent."
        ),
    ] = False,
    coding: Chosen,
    of_trials: Chosen,
    of_study: Chosen,
) -> None:
    """Code a Lookit download into tables of trials and children, and a report."""
    if both := set(mirrored or ()) & set(not_mirrored or ()):
        raise typer.BadParameter(f"{min(both)} is also --not-mirrored", param_hint="--mirrored")
    with plain_errors(), progress_bar() as progress:
        shared = coding()
        from lookwise.lookit.run import code_lookit

        points = (text.rpartition("=") for text in face or ())
        result = code_lookit(
            download,
            out,
            design=design,
            fields=field or None,
            frame_events=dict(map(_parse_events, frame_events or ())) or None,
            sounds=sounds,
            settings=of_trials() | of_study(),
            exports=export or None,
            mirrored=dict.fromkeys(mirrored or (), True) | dict.fromkeys(not_mirrored or (), False),
            face={response: parse_face(point) for response, _, point in points},
            delete_withdrawn=delete_withdrawn,
            progress=progress,
            **shared,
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
            f"Stimulus lag: {_lag_of(trials)}.\n"
            f"Quality: {counted(responses, 'quality')}. Mirrored: {counted(responses, 'mirrored')}."
        )
    if len(children := result.children):
        everyone, kept = children["child"], children["child"][~children["exclude"]]
        typer.echo(f"Children who are kept: {kept.nunique()} of {everyone.nunique()}.")
    if len(result.skipped):
        typer.echo(f"Listed in skipped.csv: {counted(result.skipped, 'reason')}.")
    typer.echo(f"{SIDES_NOTE}\nOpen {result.report} first.")


def _lag_of(trials: Any) -> str:
    lags = trials["stimulus_lag_ms"]
    if "measured_lag_ms" not in trials:
        return f"{lags.iloc[0]:g} ms"
    measured = lags[~trials["flags"].str.contains("lag_estimated|lag_not_measured")]
    spread = f", from {measured.min():.0f} to {measured.max():.0f} ms" if len(measured) else ""
    return f"measured in {len(measured)} of {len(lags)} trials{spread}"


def _parse_events(text: str) -> tuple[str, tuple[str, str]]:
    kind, _, events = text.partition("=")
    start, _, end = events.partition(",")
    if not (kind and start):
        example = "give KIND=START,END, such as exp-my-frame=startMovie,endMovie"
        raise typer.BadParameter(example, param_hint="--frame-events")
    return kind, (start, end)
