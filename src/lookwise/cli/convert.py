"""The `convert` command."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from lookwise.cli import reading
from lookwise.cli.common import finish, plain_errors, progress_bar, warn_of_unread_codes


def convert(
    codes: Annotated[Path, typer.Argument(metavar="CODES", help="A coding file, or a folder.")],
    out: Annotated[Path, typer.Argument(metavar="OUT", help="The file, or folder, to write.")],
    to: Annotated[
        str | None,
        typer.Option(
            metavar="FORMAT",
            help="looks, frames, table, vcode, preflook, datavyu, elan, icatcher or icatcher-npz.",
            show_default="by OUT's ending",
        ),
    ] = None,
    to_sides: Annotated[
        reading.WhoseSides | None,
        typer.Option(
            help="Whose left OUT means.",
            show_default="image for VCode and iCatcher+, else participant",
        ),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a file that has other content.")
    ] = False,
    format: reading.FromOption = None,
    videos: reading.VideosOption = None,
    fps: reading.FpsOption = None,
    sides: reading.SidesOption = None,
    mirrored: reading.MirroredOption = None,
    names: reading.MapOption = None,
    tiers: reading.TierOption = None,
    observation: reading.ObservationOption = None,
    uncoded: reading.UncodedOption = None,
) -> None:
    """Convert between coding formats."""
    from lookwise.analysis.convert import convert as run
    from lookwise.formats.model import grouped

    with plain_errors(), progress_bar() as progress:
        warn_of_unread_codes([codes], format)
        batch = run(
            codes,
            out,
            reading.read_options(
                format, videos, fps, sides, mirrored, names, tiers, observation, uncoded
            ),
            to=to,
            to_sides=reading.whose(to_sides),
            overwrite=overwrite,
            progress=progress,
        )
    ways: Counter[str] = Counter()
    for done in batch.results:
        ways[f"Read {done.codes.reading}. Wrote {done.writing}."] += 1
    for warning in grouped(
        (one.codes.path, text) for one in batch.results for text in one.warnings
    ):
        typer.echo(f"warning: {warning}", err=True)
    for way, count in ways.items():
        typer.echo(way + f" {count} files." * (count > 1))
    finish(len(batch.results), batch.failures, out)
