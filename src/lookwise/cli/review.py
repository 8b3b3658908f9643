"""`lookwise app` and `lookwise review`."""

import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lookwise.cli.common import finish, plain_errors

if TYPE_CHECKING:
    from lookwise.review.server import ReviewServer

commands = typer.Typer()


CoderOption = Annotated[
    str | None, typer.Option(help="The name that edits are saved under.", show_default="ask")
]
PortOption = Annotated[int, typer.Option(min=0, max=65535, show_default="any free one")]
BrowserOption = Annotated[bool, typer.Option(help="Open the page.")]


@commands.command()
def app(coder: CoderOption = None, port: PortOption = 0, browser: BrowserOption = True) -> None:
    """Do a whole study in the browser: pick videos, code, check, and get tables and a report."""
    from lookwise.review.server import start_app

    with plain_errors():
        server = start_app(coder=coder, port=port)
    _serve(server, browser)


@commands.command()
def review(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder of results.")],
    coder: CoderOption = None,
    trials: Annotated[
        Path | None, typer.Option(help="Trials, as for measure.", show_default="those in DIR")
    ] = None,
    videos: Annotated[Path | None, typer.Option(help="The folder of videos that moved.")] = None,
    port: PortOption = 0,
    browser: BrowserOption = True,
    agreement: Annotated[
        bool, typer.Option("--agreement", help="Only print the agreement of the blind codes.")
    ] = False,
    apply: Annotated[
        bool, typer.Option("--apply", help="Only write saved edits into tables that lack them.")
    ] = False,
) -> None:
    """Check and correct results in the browser. The page is served to this machine only."""
    from lookwise.analysis.folders import apply_human_work
    from lookwise.review.blind import blind_agreement

    with plain_errors():
        if apply:
            finish(0, apply_human_work(folder), folder)
            typer.echo("The tables hold every edit.")
        if agreement:
            sentences = [result.sentence for result in blind_agreement(folder)]
            typer.echo("\n\n".join(sentences) or "No blind trial has been handed in yet.")
        if apply or agreement:
            return
        from lookwise.review.server import start_review

        server = start_review(folder, coder=coder, trials=trials, videos=videos, port=port)
    _serve(server, browser)


def _serve(server: "ReviewServer", browser: bool) -> None:
    import webbrowser

    with suppress(KeyboardInterrupt):
        typer.echo(f"Open {server.url}\nEach edit is saved as it is made. Ctrl+C stops.")
        if browser:
            webbrowser.open(server.url)
        while True:
            time.sleep(60)
    errors = server.stop()
    for error in errors:
        typer.echo(f"error: {error}", err=True)
    if errors:
        raise typer.Exit(1)
    typer.echo("Stopped. The tables hold every edit.")
