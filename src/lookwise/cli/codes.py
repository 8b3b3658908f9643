"""The commands that work on codes, whoever made them."""

import typer

from lookwise.cli.agree import agree

commands = typer.Typer()
commands.command()(agree)
