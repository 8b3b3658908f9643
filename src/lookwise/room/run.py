"""`lookwise room`: from videos, photos or keypoint files to who looks at what."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from lookwise.errors import InputError, UsageError
from lookwise.formats.poses import is_openpose_folder
from lookwise.formats.poses.sequence import natural_key
from lookwise.formats.tables import peek
from lookwise.media.index import MEDIA_SUFFIXES, is_photo
from lookwise.parallel.batch import Batch, Progress, Work, run_batch
from lookwise.results.recordings import (
    HUMAN,
    OBSERVATIONS,
    OVERLAY,
    SKELETON,
    Inputs,
    Recording,
    find_recordings,
)
from lookwise.room import human
from lookwise.room.attention import attention_table, together_table, with_clock
from lookwise.room.coding import Coded, code_people
from lookwise.room.model_files import load_model, model_identity
from lookwise.room.overlay import Drawing
from lookwise.room.people import (
    People,
    is_keypoint_input,
    one_after_another,
    people_in_keypoints,
    people_in_pixels,
    people_in_store,
)
from lookwise.room.setup import FileOption, Setup
from lookwise.room.stored import human_hashes, stored_run

_OVERLAY_SHARE = 0.15


@dataclass(frozen=True)
class RoomLooks:
    """`looks.csv`, and the measures of it: `together.csv` and `attention.csv`."""

    recording: Recording
    looks: pd.DataFrame
    together: pd.DataFrame
    attention: pd.DataFrame
    warnings: list[str]

    @classmethod
    def of(
        cls, recording: Recording, looks: pd.DataFrame, start: datetime | None, warnings: list[str]
    ) -> "RoomLooks":
        timed = with_clock(looks, start), with_clock(together_table(looks), start)
        return RoomLooks(recording, *timed, attention_table(looks, start), warnings)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {f"{name}.csv": getattr(self, name) for name in ("looks", "together", "attention")}


@dataclass(frozen=True)
class RoomResult(RoomLooks):
    gaze: pd.DataFrame
    """`gaze.csv`: one row for each person in each frame."""
    frame_count: int
    unmatched: list[human.Unmatched]
    """The lines of names and corrections that could not be applied. `warnings` has them too."""
    overlay: Path | None = None
    skeleton: Path | None = None

    @property
    def people(self) -> int:
        return int(self.gaze["person"].nunique())

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"gaze.csv": self.gaze} | super().tables()


def code_room(
    inputs: Inputs,
    out: str | Path,
    *,
    model: str | Path = "default",
    regions: FileOption = None,
    names: FileOption = None,
    lens: FileOption = None,
    start: datetime | str | None = None,
    join: bool = False,
    stills: bool = False,
    overlay: bool = False,
    skeleton: bool = False,
    fps: float | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Batch[RoomResult]:
    """Estimate everyone's gaze and its target, and write the tables of each input.

    The files in a recording's `<stem>.human/` folder are applied as well, and never changed.

    Parameters
    ----------
    inputs
        Videos, photos, keypoint files, or folders of them. A folder of OpenPose's files is one
        recording.
    model
        `default`, `paper`, `geometry`, or a file from `train_room`.
    regions, names, lens
        A LabelMe file, a table of names, and a lens's distortion.
    start
        The wall-clock time of the first frame.
    join
        The files of each folder are one camera's, one after the other in the order of their names.
    stills
        The frames are unrelated pictures, so nobody is followed from one to the next.
    overlay, skeleton
        Also write a copy with cones and targets, or a drawing of them with no pixel of the room.
    fps
        The frame rate of keypoint files, which hold no times. Videos have their own.
    workers, scheduler
        As in `code_screen`.
    """
    if fps is not None and not 0 < fps <= 1000:
        raise UsageError("The frame rate must be above 0 and at most 1000.")
    if join and stills:
        raise UsageError("Unrelated pictures cannot be joined. Leave out --join or --stills.")
    setup = Setup(fps=fps).updated(model, regions, names, lens, start)
    load_model(setup.model)
    found = _find(inputs, out)
    parts = _by_folder(found) if join else {recording: [recording] for recording in found}
    check_is_of_one(len(parts), names, start)

    def job(recording: Recording, work: Work) -> RoomResult:
        with recording.lock(work.check):
            return code(recording, work)

    def code(recording: Recording, work: Work) -> RoomResult:
        recording.check_place()
        paths = [part.path for part in parts[recording]]
        share = (1 - _OVERLAY_SHARE * (overlay + skeleton)) / len(paths)
        seen = [
            people_in_keypoints(part, stills=stills, fps=fps)
            if is_keypoint_input(part.path)
            else people_in_pixels(part, work.part(share), stills=stills)
            for part in parts[recording]
        ]
        people = one_after_another(seen, paths) if join else seen[0]
        result, coded, facts = _code(recording, people, setup)
        recording.write_run("room", result.tables(), **facts)
        drawing, drawn = Drawing(people, coded, recording, work.part(_OVERLAY_SHARE)), {}
        if overlay:
            drawn["overlay"] = recording.drawing(OVERLAY) or drawing.write_overlay(paths)
        if skeleton:
            drawn["skeleton"] = recording.drawing(SKELETON) or drawing.write_skeletons(SKELETON)
        return replace(result, overlay=drawn.get("overlay"), skeleton=drawn.get("skeleton"))

    return run_batch(list(parts), job, workers=workers, scheduler=scheduler, progress=progress)


def update_room(
    run_file: str | Path,
    *,
    model: FileOption = None,
    regions: FileOption = None,
    names: FileOption = None,
    lens: FileOption = None,
    start: datetime | str | None = None,
) -> RoomResult:
    """Code a stored result again from its `<stem>.run.json` and observations, without the video.

    It applies `<stem>.human/` as it now is. An option replaces that of the earlier run, and the
    others are kept. Overlays that would no longer match are deleted.
    """
    recording, _ = stored_run(Path(run_file))
    with recording.lock():
        _, run = stored_run(Path(run_file))  # another run may have written it meanwhile
        try:
            setup = Setup.from_json(run["settings"]).updated(model, regions, names, lens, start)
            result, _, facts = _code(recording, stored_people(recording, run), setup)
        except (FileNotFoundError, KeyError) as error:
            cause = "its stored observations are absent or incomplete"
            raise InputError(run_file, cause, "Run `lookwise room` on the input again") from error
        recording.write_run("room", result.tables(), amending=True, **facts)
    return result


def stored_people(recording: Recording, run: dict[str, Any]) -> People:
    """Read the observations of a result, which may be of several files."""
    paths = [Path(part["path"]) for part in run["input"].get("parts", [])]
    parts = _parts(recording, paths) or [recording]
    seen = [people_in_store(part.file(OBSERVATIONS)) for part in parts]
    return one_after_another(seen, paths) if paths else seen[0]


def check_is_of_one(recordings: int, names: FileOption, start: datetime | str | None) -> None:
    if recordings > 1 and (start is not None or names is not None):
        raise UsageError(f"A start time or a names file is of one recording, not of {recordings}.")


def _code(
    recording: Recording, people: People, setup: Setup
) -> tuple[RoomResult, Coded, dict[str, Any]]:
    hashes = human_hashes(recording)
    coded = code_people(people, load_model(setup.model), setup, recording.file(HUMAN))
    measured = RoomLooks.of(recording, coded.looks, setup.start, coded.warnings)
    count = len(people.frames.number)
    result = RoomResult(
        **vars(measured), gaze=coded.gaze, frame_count=count, unmatched=coded.unmatched
    )
    facts = {
        "identity": people.identity,
        "models": people.models | {"gaze": model_identity(setup.model)},
        "settings": {"stills": people.frames.unrelated} | setup.to_json(),
        "warnings": coded.warnings,
        "keypoint_source": people.keypoint_source,
        "sides": "image",
        "picture_size": coded.size,
        "people": coded.people,
        "regions": list(dict.fromkeys(r.name for r in coded.regions if r.is_target)),
        "human_files": hashes,
        "unmatched": list(map(asdict, coded.unmatched)),
    }
    return result, coded, facts


def _find(inputs: Inputs, out: str | Path) -> list[Recording]:
    """List the recordings. Regions and lenses that lie in a folder with them are passed over."""

    def is_input(path: Path) -> bool:
        if path.suffix.lower() != ".json" or not path.is_file():
            return True
        head = peek(path)
        return '"shapes"' not in head and '"camera_matrix"' not in head

    return find_recordings(inputs, out, MEDIA_SUFFIXES | {".json"}, is_openpose_folder, is_input)


def _by_folder(found: Sequence[Recording]) -> dict[Recording, list[Recording]]:
    """Make one recording of the videos or keypoint files of each folder, named after it."""
    folders = defaultdict(list)
    for recording in sorted(found, key=lambda recording: natural_key(recording.path.name)):
        if not is_photo(recording.path):
            folders[recording.path.absolute().parent].append(recording.path)
    if not folders:
        raise UsageError("There is no video or keypoint file to join.")
    wholes = find_recordings(folders, found[0].out, (), lambda folder: True)
    return {whole: _parts(whole, folders[whole.path]) for whole in wholes}


def _parts(whole: Recording, paths: Sequence[Path]) -> list[Recording]:
    return [Recording(path, path.name, whole.file(OBSERVATIONS)) for path in paths]
