"""Reading codes, after our own tables have been brought up to date."""

from pathlib import Path

from lookwise.formats import read
from lookwise.formats.model import Codes, ReadOptions
from lookwise.formats.recording import RecordingFacts
from lookwise.update import update_result, update_table


def read_codes(
    path: str | Path,
    options: ReadOptions | None = None,
    recording: RecordingFacts | None = None,
    *,
    sides_if_open: bool = False,
) -> Codes:
    """Read a coding file of any format, into the participant's sides and ms from the first frame.

    If it is one of lookwise's tables, or `options.videos` holds its result, any edit that the
    result lacks is first written into it. See `formats.read.read_codes` for the other arguments.
    """
    update_table(Path(path))
    if options and options.video_finder and (result := options.video_finder.result_for(Path(path))):
        update_result(result)
    return read.read_codes(path, options, recording, sides_if_open=sides_if_open)
