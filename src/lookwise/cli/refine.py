"""The `refine` command."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from lookwise.cli import reading
from lookwise.cli.common import (
    ForgetOption,
    OutOption,
    finish,
    plain_errors,
    progress_bar,
    say_kept,
    warn_of_unread_codes,
)


def refine(
    codes: Annotated[
        list[Path],
        typer.Argument(
            metavar="CODES...", help="The output of iCatcher+, OpenFace or OWLET: files or folders."
        ),
    ],
    out: OutOption,
    forget: ForgetOption = None,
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
    """Steady another tool's per-frame codes, and rank the stretches to check."""
    from lookwise.codes.timeline import SIDES_NOTE
    from lookwise.formats.model import grouped
    from lookwise.refinement.run import refine as run

    with plain_errors(), progress_bar() as progress:
        options = reading.read_options(
            format, videos, fps, sides, mirrored, names, tiers, observation, uncoded
        )
        warn_of_unread_codes(codes, format)
        batch = run(codes, out, options, forget=forget or (), progress=progress)
    done = batch.results
    for warning in grouped((one.recording.path, text) for one in done for text in one.warnings):
        typer.echo(f"warning: {warning}", err=True)
    say_kept({one.recording.name: one.kept for one in done})
    for way, count in Counter(one.read_as for one in done).items():
        typer.echo(f"Read {way}." + f" {count} files." * (count > 1))
    if done:
        typer.echo(SIDES_NOTE)
    finish(len(done), batch.failures, out)
