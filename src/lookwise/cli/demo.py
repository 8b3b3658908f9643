"""`lookwise demo`."""

from pathlib import Path

import typer

from lookwise.cli import lookit, room, screen
from lookwise.cli.common import OutOption, plain_errors, progress_bar

commands = typer.Typer()


@commands.command()
def demo(out: OutOption = Path("lookwise-demo")) -> None:
    """Run on small rendered samples, and say where the results are."""
    from lookwise.demo import run_demo
    from lookwise.review.steps import quoted

    with plain_errors(), progress_bar() as progress:
        done = run_demo(out, progress=progress)
    typer.echo("A rendered infant at a webcam")
    screen.summarise([done.screen])
    typer.echo(f"Watch {done.screen.recording.file('overlay.mp4')}\n")
    typer.echo("A rendered Lookit study")
    lookit.summarise(done.lookit)
    typer.echo("\nA simulated room")
    room.summarise([done.room])
    typer.echo(f"Watch {done.room.overlay}\n")
    typer.echo(f"All the results are in {out}. To check and correct them in the browser:")
    typer.echo(f"  lookwise review {quoted(str(out))}")
