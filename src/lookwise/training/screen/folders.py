"""Which coding file, and which child, belongs to each video."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from lookwise.errors import InputError, UsageError
from lookwise.formats.finding import match_names
from lookwise.formats.model import ReadOptions
from lookwise.formats.tables import listed, read_table
from lookwise.media.index import VIDEO_SUFFIXES
from lookwise.results.recordings import Inputs, Recording, as_paths, find_recordings
from lookwise.screen.label_files import match_labels

_VIDEO = ["video", "recording", "file", "video_id", "videoid"]
_CHILD = ["child", "participant", "subject", "child_id", "childid"]
_ICATCHER_CODES = Path("annotations", "coder1")
_ICATCHER_TABLES = "prephys_split0_videos*.tsv"


@dataclass(frozen=True)
class CodedFile:
    recording: Recording
    codes: Path
    child: str

    @property
    def name(self) -> str:
        return self.recording.name

    @property
    def path(self) -> Path:
        return self.recording.path


def find_coded(
    inputs: Inputs,
    cache: Path,
    labels: Inputs | None,
    children: str | Path | None,
    reading: ReadOptions | None,
) -> tuple[list[CodedFile], list[str]]:
    """Give the videos that have codes, and warnings. Without `labels`, codes lie among them."""
    paths = as_paths(inputs)
    if absent := [path for path in paths if not path.exists()]:
        raise UsageError(f"{absent[0]}: no such file or folder. Check the path of the videos.")
    if labels is None and len(paths) == 1 and (paths[0] / _ICATCHER_CODES).is_dir():
        recordings = find_recordings(paths[0] / "videos", cache, VIDEO_SUFFIXES)
        files = {_video_id(path): path for path in (paths[0] / _ICATCHER_CODES).glob("*.txt")}
        names = {recording.name: _video_id(recording.path) for recording in recordings}
        codes = {name: files[known_as] for name, known_as in names.items() if known_as in files}
        children = children or max(paths[0].glob(_ICATCHER_TABLES), default=None)
    else:
        if labels is None and not all(path.is_dir() for path in paths):
            raise UsageError("Name the videos' coding files with --labels.")
        recordings = find_recordings(paths, cache, VIDEO_SUFFIXES)
        codes = match_labels(paths if labels is None else labels, recordings, reading)
        names = {recording.name: recording.name for recording in recordings}
    warnings = _left_out([r for r in recordings if r.name not in codes], "no coding file")
    recordings = [recording for recording in recordings if recording.name in codes]
    if children is None:
        child_of = {recording.name: recording.name for recording in recordings}
        warnings += ["Each video counts as another child. If not, give --children."] * (
            len(recordings) > 1
        )
    else:
        child_of = _read_children(Path(children), names)
        unlisted = [recording for recording in recordings if recording.name not in child_of]
        warnings += _left_out(unlisted, f"no row in {Path(children).name}")
    found = [
        CodedFile(r, codes[r.name], child_of[r.name]) for r in recordings if r.name in child_of
    ]
    if not found:
        raise UsageError(f"{paths[0]}: no video can be used. {' '.join(warnings)}")
    return found, warnings


def _left_out(recordings: Sequence[Recording], why: str) -> list[str]:
    return [f"Left out, with {why}: {listed(r.name for r in recordings)}."] * bool(recordings)


def _video_id(path: Path) -> str:
    """In the iCatcher+ Lookit set, a name's third field is a word, a dash and the video's id."""
    fields = path.stem.split("_")
    return fields[2].partition("-")[2] if len(fields) > 2 and "-" in fields[2] else path.stem


def _read_children(path: Path, names: Mapping[str, str]) -> dict[str, str]:
    """`names` gives the name that each recording goes by in the table."""
    table = read_table(path, [_VIDEO, _CHILD])
    videos, children = table.names(*_VIDEO), table.names(*_CHILD).str.casefold()
    table.refuse(table.need(*_CHILD), children == "", "is empty")
    child_of: dict[str, str] = {}
    for video, child in zip(videos, children, strict=True):
        name = PurePosixPath(video.replace("\\", "/"))
        stem = str(name.with_suffix("") if name.suffix.lower() in VIDEO_SUFFIXES else name)
        if child_of.setdefault(stem, child) != child:
            raise InputError(path, f"it gives {video} two children", "Keep one row for each video")
    pairs = match_names(set(names.values()), child_of)
    return {
        name: child_of[pairs[known_as]] for name, known_as in names.items() if known_as in pairs
    }
