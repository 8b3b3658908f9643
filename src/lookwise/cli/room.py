"""`lookwise room`, `room-update`, `room-merge` and `regions`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lookwise.cli import common
from lookwise.errors import InputError

if TYPE_CHECKING:
    from lookwise.room.run import RoomLooks, RoomResult

commands = typer.Typer()

_MODEL_HELP = "default, paper, geometry, or a file from `lookwise train room`."
_MOST_PEOPLE_SHOWN, _MOST_TARGETS_SHOWN = 8, 4

RegionsOption = Annotated[
    Path | None, typer.Option(help="Targets, seats and ignored places, as LabelMe JSON.")
]
NamesOption = Annotated[
    Path | None, typer.Option(help="A table of name, time_ms, x, y: whose head is where.")
]
LensOption = Annotated[
    Path | None,
    typer.Option(help="JSON with OpenCV's camera_matrix and distortion, and perhaps its pose."),
]
StartOption = Annotated[
    str | None, typer.Option(help="When the first frame was taken, as 2026-03-14T08:30:00.")
]
ResultsArgument = Annotated[
    list[Path],
    typer.Argument(metavar="RESULT...", help="<stem>.run.json files, or folders of them."),
]


@commands.command()
def room(
    inputs: common.InputsArgument,
    out: common.OutOption,
    regions: RegionsOption = None,
    names: NamesOption = None,
    start: StartOption = None,
    lens: LensOption = None,
    join: Annotated[
        bool | None,
        typer.Option("--join", help="A folder's files are one camera's, in order of name."),
    ] = None,
    model: Annotated[str | None, typer.Option(help=_MODEL_HELP)] = None,
    stills: common.StillsOption = None,
    forget: common.ForgetOption = None,
    overlay: common.OverlayOption = False,
    skeleton: Annotated[
        bool, typer.Option("--skeleton", help="Also draw the results with no pixel of the room.")
    ] = False,
    fps: Annotated[
        float | None, typer.Option(help="The frame rate of keypoint files, which hold no times.")
    ] = None,
    workers: common.WorkersOption = None,
    scheduler: common.SchedulerOption = None,
) -> None:
    """Tell who looks at whom and at what, from video, photos or keypoint files."""
    common.start_worker("bodies.observer", scheduler)
    from lookwise.room.run import code_room

    with common.plain_errors(), common.progress_bar() as progress:
        batch = code_room(
            inputs,
            out,
            model=model,
            regions=regions,
            names=names,
            lens=lens,
            start=start,
            join=join,
            stills=stills,
            overlay=overlay,
            skeleton=skeleton,
            fps=fps,
            forget=forget or (),
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    common.warn_of_other_files(inputs, ".json")
    summarise(batch.results)
    common.finish(len(batch.results), batch.failures, out)


@commands.command()
def room_update(
    results: ResultsArgument,
    regions: RegionsOption = None,
    names: NamesOption = None,
    start: StartOption = None,
    lens: LensOption = None,
    model: Annotated[str | None, typer.Option(help=_MODEL_HELP)] = None,
    forget: common.ForgetOption = None,
) -> None:
    """Apply new regions, names or corrections to room results, without the video."""
    from lookwise.room.run import check_is_of_one, update_room
    from lookwise.room.stored import find_runs

    failures = []
    with common.plain_errors():
        files = find_runs(results)
        check_is_of_one(len(files), names, start)
        for file in files:
            try:
                summarise(
                    [
                        update_room(
                            file,
                            model=model,
                            regions=regions,
                            names=names,
                            lens=lens,
                            start=start,
                            forget=forget or (),
                        )
                    ]
                )
            except InputError as error:
                failures.append(error)
    common.finish(len(files) - len(failures), failures, files[0].parent)


@commands.command()
def room_merge(
    results: ResultsArgument,
    out: common.OutOption,
    offset_ms: Annotated[
        list[float] | None,
        typer.Option(help="Once for each camera: when its first frame was taken, on one clock."),
    ] = None,
    name: Annotated[str, typer.Option(help="The stem of the merged files.")] = "merged",
) -> None:
    """Merge several cameras' room results into one timeline."""
    from lookwise.analysis.merge import merge_rooms

    with common.plain_errors():
        merged = merge_rooms(results, out, offsets_ms=offset_ms or None, name=name)
    _show_attention(merged)
    common.finish(1, [], out)


@commands.command()
def regions(
    video: Annotated[Path, typer.Argument(metavar="VIDEO", help="A video or photo of the room.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The LabelMe file to write.")],
    model: Annotated[
        Path | None,
        typer.Option(help="A folder with DETR's files.", show_default="DETR from Hugging Face"),
    ] = None,
    frames: Annotated[int, typer.Option(help="How many frames to look at.")] = 5,
) -> None:
    """Propose a room's objects as regions. It downloads a model once, and sends no picture."""
    from lookwise.room.proposals import propose_regions

    with common.plain_errors(), common.progress_bar() as progress:
        proposed = propose_regions(video, out, model=model, frames=frames, progress=progress)
    typer.echo(f"found: {', '.join(thing.name for thing in proposed.things) or 'no object'}")
    typer.echo(f"Check {proposed.picture}, then use them with: lookwise room --regions {out}")


def summarise(results: Sequence["RoomResult"]) -> None:
    common.say_kept({result.recording.name: result.kept for result in results})
    for result in results:
        cones = result.gaze["cone90_deg"].dropna()
        summary = f"frames {result.frame_count}, people {result.people}, directions {len(cones)}"
        cone = f", median cone ±{cones.median():.0f}°" if len(cones) else ""
        quality = result.quality
        reasons = f" ({'; '.join(quality.reasons)})" if quality.reasons else ""
        typer.echo(f"{result.recording.name}: {quality.verdict}{reasons}. {summary}{cone}")
        for person, ms in list(quality.lost_ms.items())[:_MOST_PEOPLE_SHOWN]:
            typer.echo(f"  {person} was lost from sight for {ms / 1000:.1f} s")
        _show_attention(result)


def _show_attention(result: "RoomLooks") -> None:
    whole = result.attention[result.attention["period"] == "all"]
    if whole["person"].nunique() <= _MOST_PEOPLE_SHOWN:
        for person, own in whole.groupby("person"):
            most = own.nlargest(_MOST_TARGETS_SHOWN, "share")[["target", "share"]].to_numpy()
            typer.echo(f"  {person} looks at: " + ", ".join(f"{at} {p:.0%}" for at, p in most))
    common.warn(result.recording.name, result.warnings)
