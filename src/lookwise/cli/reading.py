"""The options of every command that reads CODES."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lookwise.errors import UsageError

if TYPE_CHECKING:
    from lookwise.formats.model import ReadOptions, Sides


class WhoseSides(StrEnum):
    participant = "participant"
    image = "image"


def whose(sides: WhoseSides | None) -> "Sides | None":
    return None if sides is None else "image" if sides == WhoseSides.image else "participant"


def _option(*names: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(
        *names, help=help, metavar=metavar, rich_help_panel="Reading codes", show_default=False
    )


FromOption = Annotated[
    str | None,
    _option(
        "--from",
        metavar="FORMAT",
        help="looks, frames, table, vcode, preflook, datavyu, elan, icatcher, boris, peyecoder, "
        "owlet or openface. Told from the content unless given.",
    ),
]
VideosOption = Annotated[
    Path | None,
    _option("--videos", help="The video, or a folder of videos or results, for true frame times."),
]
FpsOption = Annotated[
    float | None, _option("--fps", help="A constant frame rate, for formats that hold no times.")
]
SidesOption = Annotated[
    WhoseSides | None,
    _option("--sides", help="Whose left the files mean. VCode and iCatcher+: image, unless given."),
]
MirroredOption = Annotated[
    bool | None,
    _option("--mirrored/--not-mirrored", help="Whether the video is mirrored, if no result says."),
]
MapOption = Annotated[
    list[str] | None,
    _option("--map", metavar="CODE=LOOK", help="A lab's own codes, as in L=left,R=right,x=ignore."),
]
TierOption = Annotated[
    list[str] | None,
    _option(
        "--tier",
        "--column",
        metavar="NAME",
        help="The tier, column or subject that holds looks. Repeat it for several people.",
    ),
]
ObservationOption = Annotated[
    str | None,
    _option("--observation", metavar="NAME", help="The recording, in a file that holds several."),
]
UncodedOption = Annotated[
    str | None,
    _option("--uncoded", metavar="LOOK", help="The look between coded stretches, if not missing."),
]


def read_options(
    format: FromOption = None,
    videos: VideosOption = None,
    fps: FpsOption = None,
    sides: SidesOption = None,
    mirrored: MirroredOption = None,
    names: MapOption = None,
    tiers: TierOption = None,
    observation: ObservationOption = None,
    uncoded: UncodedOption = None,
) -> "ReadOptions":
    """Gather the options above for the library."""
    from lookwise.formats.model import ReadOptions

    meanings = {}
    for entry in ",".join(names).split(",") if names else []:
        code, _, look = (part.strip() for part in entry.rpartition("="))
        if not (code and look):
            raise UsageError(f'--map takes CODE=LOOK, as in L=left,R=right, and not "{entry}".')
        meanings[code] = look
    return ReadOptions(
        format,
        videos,
        fps,
        whose(sides),
        mirrored,
        meanings,
        tuple(tiers or ()),
        observation,
        uncoded,
    )
