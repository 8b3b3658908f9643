"""`lookwise room`."""

from typing import Annotated

import typer

from lookwise.cli import common

commands = typer.Typer()

ModelOption = Annotated[
    str, typer.Option(help="default, paper, geometry, or a file from `lookwise train room`.")
]


@commands.command()
def room(
    inputs: common.InputsArgument,
    out: common.OutOption,
    model: ModelOption = "default",
    stills: common.StillsOption = False,
    overlay: common.OverlayOption = False,
    fps: Annotated[
        float | None, typer.Option(help="The frame rate of keypoint files, which hold no times.")
    ] = None,
    workers: common.WorkersOption = None,
) -> None:
    """Estimate where everyone in a wide view looks, from video, photos or keypoint files."""
    from lookwise.room.run import code_room

    with common.plain_errors(), common.progress_bar() as progress:
        batch = code_room(
            inputs,
            out,
            model=model,
            stills=stills,
            overlay=overlay,
            fps=fps,
            workers=workers,
            progress=progress,
        )
    for result in batch.results:
        name, cones = result.recording.name, result.gaze["cone90_deg"].dropna()
        summary = f"frames {result.frame_count}, people {result.people}, directions {len(cones)}"
        cone = f", median cone ±{cones.median():.0f}°" if len(cones) else ""
        typer.echo(f"{name}: {summary}{cone}")
        common.warn(name, result.warnings)
    common.finish(len(batch.results), batch.failures, out)
