"""No command reads codes that lack a saved edit, even after `review` was killed."""

from pathlib import Path

from lookwise.formats.recording import run_file_of, stem_of
from lookwise.results.recordings import HUMAN


def catch_up(table: Path) -> None:
    """If this is one of our tables and it lacks some human work, write it again."""
    ours = table.name.endswith((".looks.csv", ".frames.csv")) and run_file_of(table).is_file()
    if ours and table.with_name(f"{stem_of(table)}.{HUMAN}").is_dir():
        from lookwise.update import update_result  # it loads all of the coder

        update_result(run_file_of(table))
