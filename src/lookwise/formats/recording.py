"""The facts of a recording that conversions need: mirroring, clock offset and frame times."""

import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from lookwise.codes.arrays import Floats
from lookwise.codes.names import folded
from lookwise.codes.sides import Mirroring
from lookwise.errors import InputError
from lookwise.formats.tables import read_table
from lookwise.results.records import Source
from lookwise.results.result import Result
from lookwise.results.zipped import size_of

_ROLE = re.compile(r"\.(looks|frames|run|icatcher|vcode|preflook|table)$", re.IGNORECASE)
_USUAL_OFFSET_MS = 250  # by which the picture can begin after the sound
_OFFSET_UNKNOWN = (
    "An earlier lookwise may have stored another clock than a player's, and the video is not at "
    "hand. Code the video again to be sure of its times."
)


@dataclass(frozen=True)
class RecordingFacts:
    mirroring: Mirroring = Mirroring()  # noqa: RUF009 (frozen)
    first_frame_offset_ms: float = 0.0
    """Where the first frame lies on a player's clock, which outside tools use."""
    frame_times: Callable[[], Floats] | None = None
    """Gives each frame's time, in ms from the first. Called only if a format needs it."""
    video: Path | None = None
    layout: str | None = None
    run_file: Path | None = None
    """The `run.json` that these facts come from."""
    excluded: str = ""
    """Why a human excluded the recording in `review`, if one did."""
    doubt: str = ""
    """A warning that the offset is not known for sure."""
    targets: tuple[str, ...] = ()
    """The looks at the screen that its codes can have, where a result says so."""

    @classmethod
    def of(cls, result: Result) -> "RecordingFacts":
        run, frames = result.run(), result.file("frames.csv")
        stored = run.input.video if run.input.format else run.input.path
        video = result.find_input(stored) if stored else None
        offset_ms, doubt = _player_offset(run.input, video)
        return cls(
            run.mirroring,
            offset_ms,
            cache(partial(_times_in_table, frames)) if frames.is_file() else None,
            video,
            run.settings.layout,
            result.run_file,
            run.human.excluded,
            doubt,
            tuple(run.targets),
        )


def _player_offset(source: Source, video: Path | None) -> tuple[float, str]:
    """Give a result's offset and any doubt. That of 0.2.0 includes the container's start."""
    from lookwise.media.frames import player_offset_ms
    from lookwise.media.index import MPEG_SUFFIXES

    offset_ms = source.first_frame_offset_ms or 0.0
    if source.on_player_clock or not offset_ms:
        return offset_ms, ""
    if video and size_of(video) and source.bytes in (None, size_of(video)):
        return player_offset_ms(video), ""
    if video is not None and video.suffix.lower() in MPEG_SUFFIXES:  # these never start at zero
        return 0.0, _OFFSET_UNKNOWN
    return offset_ms, _OFFSET_UNKNOWN if abs(offset_ms) > _USUAL_OFFSET_MS else ""


def stem_of(path: Path) -> str:
    """Give the name of the recording that a file is about."""
    if path.name == "labels.txt":  # iCatcher+'s "ui" output has a folder for each video
        return path.absolute().parent.name
    return _ROLE.sub("", path.stem)


def facts_beside(path: Path) -> RecordingFacts | None:
    """Give the facts stored beside one of our own tables, if it is one and has them."""
    result = Result.with_table(path)
    return None if result is None else facts_of_result(result)


def facts_of_result(result: Result) -> RecordingFacts:
    if result.is_stale():  # the commands that read codes have brought it up to date by now
        remedy = f"Run `lookwise review --apply` on {result.folder}"
        raise InputError(result.run_file, "its tables lack some of its human work", remedy)
    return RecordingFacts.of(result)


def _times_in_table(path: Path) -> Floats:
    return read_table(path, [["time_ms"]], only={"time_ms"}).times("time_ms")


def facts_of_video(path: Path) -> RecordingFacts:
    from lookwise.media.frames import player_offset_ms, read_frame_times

    return RecordingFacts(
        first_frame_offset_ms=player_offset_ms(path),
        frame_times=cache(lambda: np.asarray(read_frame_times(path)[0])),
        video=path.resolve(),
    )


class VideoFinder:
    """Finds the video, or lookwise's result, that a coding file is about."""

    def __init__(self, place: Path) -> None:
        from lookwise.media.index import VIDEO_SUFFIXES

        self._place = place
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for path in sorted(place.rglob("*")):
            if path.suffix.lower() in VIDEO_SUFFIXES or path.name.endswith(".run.json"):
                self._by_stem[folded(stem_of(path))].append(path)

    def facts_for(self, codes: Path) -> RecordingFacts:
        result = self.result_for(codes)
        return facts_of_result(result) if result else facts_of_video(self._match(codes))

    def result_for(self, codes: Path) -> Result | None:
        """Give the result that a coding file is about, or None if it finds a video, or nothing."""
        with suppress(InputError):
            if (found := self._match(codes)).name.endswith(".run.json"):
                return Result.of(found)
        return None

    def _match(self, codes: Path) -> Path:
        def closeness(path: Path) -> tuple[int, bool]:
            pairs = zip(path.absolute().parts[-2::-1], codes.absolute().parts[-2::-1], strict=False)
            same_folders = np.cumprod([ours == theirs for ours, theirs in pairs]).sum()
            return int(same_folders), path.suffix == ".json"

        if self._place.is_file():
            return self._place
        stem = stem_of(codes)
        found = sorted(self._by_stem.get(folded(stem), []), key=closeness, reverse=True)
        if not found:
            cause = f"{self._place} holds no video named {stem}"
            raise InputError(codes, cause, "Give the video the same stem as its codes")
        if len(found) > 1 and closeness(found[0]) == closeness(found[1]):
            cause = f"both {found[0]} and {found[1]} could be its video"
            raise InputError(codes, cause, "Give --videos the right one")
        return found[0]
