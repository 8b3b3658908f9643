"""The commands that work on codes, whoever made them."""

import typer

from lookwise.cli.agree import agree
from lookwise.cli.convert import convert
from lookwise.cli.measure import measure
from lookwise.cli.measuring import MeasuringCommand
from lookwise.cli.refine import refine
from lookwise.cli.trials import trials

commands = typer.Typer()
for command in (convert, refine, trials, measure, agree):
    commands.command(cls=MeasuringCommand)(command)
