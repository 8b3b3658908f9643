"""`python -m lookwise`, for where the command is not on the path."""

from lookwise.cli import app

app(prog_name="lookwise")
