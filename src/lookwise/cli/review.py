"""`lookwise review`."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from lookwise.cli.common import finish, plain_errors

commands = typer.Typer()


@commands.command()
def review(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder of results.")],
    coder: Annotated[
        str | None, typer.Option(help="The name that edits are saved under.", show_default="ask")
    ] = None,
    trials: Annotated[
        Path | None, typer.Option(help="Trials, as for measure.", show_default="those in DIR")
    ] = None,
    videos: Annotated[Path | None, typer.Option(help="The folder of videos that moved.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, show_default="any free one")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
    agreement: Annotated[
        bool, typer.Option("--agreement", help="Only print the agreement of the blind codes.")
    ] = False,
    apply: Annotated[
        bool, typer.Option("--apply", help="Only write saved edits into tables that lack them.")
    ] = False,
) -> None:
    """Check and correct results in the browser. The page is served to this machine only."""
    import webbrowser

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
