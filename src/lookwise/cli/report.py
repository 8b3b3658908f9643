"""`lookwise report`."""

from pathlib import Path
from typing import Annotated

import typer

from lookwise.cli.common import plain_errors

commands = typer.Typer()


@commands.command()
def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder of results.")],
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="The page to write.", show_default="DIR/report.html"),
    ] = None,
    faces: Annotated[
        bool,
        typer.Option(
            "--faces", help="Show the face that was coded. Treat the page as video if you do."
        ),
    ] = False,
) -> None:
    """Write one HTML page with timelines, trial plots, quality verdicts and methods."""
    from lookwise.analysis.folders import write_report

    with plain_errors():
        typer.echo(f"Wrote {write_report(folder, out, faces=faces)}")
