"""Where people look, from ordinary video. Each command is one of the functions below."""

__version__ = "0.1.0"
