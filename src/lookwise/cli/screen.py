"""`lookwise screen`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lookwise.cli import reading
from lookwise.cli.common import (
    ForgetOption,
    InputsArgument,
    OutOption,
    OverlayOption,
    SchedulerOption,
    StillsOption,
    WorkersOption,
    finish,
    plain_errors,
    progress_bar,
    say_kept,
    start_worker,
    warn,
    warn_of_other_files,
)
from lookwise.cli.groups import Chosen, with_groups

if TYPE_CHECKING:
    from collections.abc import Sequence

    from lookwise.screen.participant import FaceHint
    from lookwise.screen.tables import ScreenResult

commands = typer.Typer()
_WHOSE_FACE = {
    "child": "The face looks like a child's. ",
    "adult": "The face looks like an adult's. ",
    None: "",
}
_MOST_LISTED = 20


class LayoutChoice(StrEnum):
    sides = "sides"
    single = "single"
    three = "three"


class CameraChoice(StrEnum):
    top = "top"
    bottom = "bottom"
    left = "left"
    right = "right"
    between = "between"


class ParticipantChoice(StrEnum):
    child = "child"
    adult = "adult"


LayoutOption = Annotated[
    LayoutChoice | None,
    typer.Option(
        help="Two stimuli (left, right), one (on) or three (left, center, right).",
        show_default="sides",
    ),
]
MirroredOption = Annotated[
    bool | None,
    typer.Option(
        "--mirrored/--not-mirrored",
        help="Whether the camera mirrors the picture.",
        show_default="assumed not",
    ),
]


def coding_options(
    layout: LayoutOption = None,
    areas: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Named areas of the screen, in place of a layout."),
    ] = None,
    calibration: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Moments at which the eyes were on known points."),
    ] = None,
    camera: Annotated[
        CameraChoice | None,
        typer.Option(
            help="The camera's edge of the screen, as the participant sees it.", show_default="top"
        ),
    ] = None,
    screen_cm: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="WIDTH HEIGHT", help="The screen's size, or that of both monitors."),
    ] = None,
    distance_cm: Annotated[float | None, typer.Option(help="From the eyes to the screen.")] = None,
    participant: Annotated[
        ParticipantChoice | None, typer.Option(help="Who counts.", show_default="the youngest")
    ] = None,
    crop: Annotated[
        str | None,
        typer.Option(
            metavar="X,Y,W,H",
            help="The only part of the picture that is used or shown blind.",
        ),
    ] = None,
    labels: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="CODES", help="Human codes to keep and learn from: a file or a folder."
        ),
    ] = None,
    model: Annotated[
        Path | None, typer.Option(help="A model that `lookwise train screen` wrote.")
    ] = None,
    forget: ForgetOption = None,
    overlay: OverlayOption = False,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    format: reading.FromOption = None,
    sides: reading.SidesOption = None,
    names: reading.MapOption = None,
    tiers: reading.TierOption = None,
    observation: reading.ObservationOption = None,
    uncoded: reading.UncodedOption = None,
) -> dict[str, Any]:
    """Start a worker, and give the arguments that `code_screen` and `code_lookit` both take."""
    start_worker("faces.observer", scheduler)
    return {
        "layout": layout.value if layout else None,
        "areas": areas,
        "calibration": calibration,
        "camera": camera.value if camera else None,
        "screen_cm": screen_cm,
        "distance_cm": distance_cm,
        "participant": participant.value if participant else None,
        "crop": crop,
        "labels": labels or None,
        "reading": reading.read_options(
            format, None, None, sides, None, names, tiers, observation, uncoded
        ),
        "model": model,
        "forget": forget or (),
        "overlay": overlay,
        "workers": workers,
        "scheduler": scheduler,
    }


@commands.command()
@with_groups(coding=coding_options)
def screen(
    inputs: InputsArgument,
    out: OutOption,
    *,
    mirrored: MirroredOption = None,
    face: Annotated[
        str | None,
        typer.Option(
            metavar="X,Y[,MS]",
            help="A pixel on the participant's face, and optionally when it is there.",
            show_default="the youngest",
        ),
    ] = None,
    stills: StillsOption = None,
    visits: Annotated[
        bool | None,
        typer.Option(
            "--visits", help="Each folder's videos are one participant's, at one sitting."
        ),
    ] = None,
    coding: Chosen,
) -> None:
    """Code webcam video as the participant's left, right or away."""
    with plain_errors(), progress_bar() as progress:
        shared = coding()
        from lookwise.screen.run import code_screen

        hint = None if face is None else parse_face(face)
        batch = code_screen(
            inputs,
            out,
            mirrored=mirrored,
            stills=stills,
            face=hint,
            visits=visits,
            progress=progress,
            **shared,
        )
    warn_of_other_files(inputs)
    summarise(batch.results)
    finish(len(batch.results), batch.failures, out)


def summarise(results: "Sequence[ScreenResult]") -> None:
    """Give a line for each recording or, among many, for each that needs a human."""
    for result in results:
        warn(result.recording.name, result.warnings)
    say_kept({result.recording.name: result.kept for result in results})
    listed = [r for r in results if len(results) <= _MOST_LISTED or r.quality.verdict != "good"]
    for result in listed:
        looks, quality = result.looks, result.quality
        spent = (looks["offset_ms"] - looks["onset_ms"]).groupby(looks["target"]).sum()
        shares = ", ".join(f"{look} {ms / spent.sum():.0%}" for look, ms in spent.items())
        why = f" ({'; '.join(quality.reasons)})" if quality.reasons else ""
        verdict = f"Quality: {quality.verdict}{why}"
        typer.echo(f"{result.recording.name}: {shares}. {_WHOSE_FACE[result.participant]}{verdict}")
    if len(listed) < len(results):
        typer.echo(f"The quality of the other {len(results) - len(listed)} is good.")
    adults = [result.recording.name for result in results if result.participant == "adult"]
    if adults and len(listed) < len(results):
        typer.echo(f"The face looks like an adult's in {len(adults)}, such as {adults[0]}.")
    if results:
        states = " or ".join(sorted({result.mirroring.state for result in results}))
        typer.echo(f"Left and right are the participant's. Mirrored: {states}.")


def parse_face(text: str) -> "FaceHint":
    from lookwise.screen.participant import FaceHint

    try:
        return FaceHint(*map(float, text.split(",")))
    except (TypeError, ValueError) as error:
        raise typer.BadParameter(
            "give X,Y or X,Y,MS, such as 320,240", param_hint="--face"
        ) from error
