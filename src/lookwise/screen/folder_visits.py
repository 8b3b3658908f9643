"""`screen --visits`: the videos of each folder are the clips of one visit."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from lookwise.errors import InputError
from lookwise.results.recordings import Recording
from lookwise.results.result import Result
from lookwise.screen.options import ScreenOptions
from lookwise.screen.tables import Watched, stored_clip


@dataclass(frozen=True)
class FolderVisit:
    recordings: Sequence[Recording]
    """Those of this run."""
    earlier: Sequence[Result]
    """The other clips, which earlier runs coded."""

    @property
    def path(self) -> Path:
        return self.recordings[0].path.parent

    @property
    def name(self) -> str:
        return self.path.name

    def clips(self, watched: Sequence[Watched]) -> list[Watched]:
        """Give the clips that were just watched and the earlier ones, as one visit."""
        clips = sorted([*watched, *map(stored_clip, self.earlier)], key=_stem)
        if any(_shared(clip.options) != _shared(clips[0].options) for clip in clips):
            remedy = "Give the whole folder, with the same options or with --forget all"
            raise InputError(self.path, "the clips of this visit have different options", remedy)
        stems = list(map(_stem, clips))
        return [replace(clip, settings=clip.settings.but(visit=stems)) for clip in clips]


def _stem(clip: Watched) -> str:
    return Path(clip.recording.name).name


def _shared(options: ScreenOptions) -> object:
    return replace(options.settings, calibration=None), options.model


def find_visits(recordings: Sequence[Recording], *, all_folders: bool) -> list[FolderVisit]:
    """Give the folders that are visits: all of them, or else those that were before."""
    folders = defaultdict(list)
    for recording in recordings:
        folders[recording.path.absolute().parent, recording.result.folder].append(recording)
    visits = []
    for own in folders.values():
        stems = {stem for recording in own for stem in _remembered(recording.result)}
        if all_folders or stems:
            others = stems - {Path(recording.name).name for recording in own}
            earlier = [
                Result(own[0].out, (Path(own[0].name).parent / s).as_posix()) for s in others
            ]
            visits.append(FolderVisit(own, [result for result in earlier if result.exists()]))
    return visits


def _remembered(result: Result) -> list[str]:
    with suppress(InputError):  # its own job says what is wrong
        if result.exists():
            return result.settings().visit
    return []
