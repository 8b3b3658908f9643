"""`lookwise room`: from videos, photos or keypoint files to who looks at what."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path

import pandas as pd

from lookwise.codes.doubts import DOUBTS
from lookwise.errors import InputError, UsageError
from lookwise.formats.poses import is_openpose_folder
from lookwise.formats.poses.sequence import natural_key
from lookwise.formats.tables import peek
from lookwise.media.index import MEDIA_SUFFIXES, is_photo
from lookwise.parallel.batch import Batch, Progress, Work, run_batch
from lookwise.results.edits import Shape
from lookwise.results.options import Choices
from lookwise.results.placing import hashes_of_joined, place, with_hashes
from lookwise.results.recordings import Inputs, Recording, as_paths, find_recordings
from lookwise.results.records import ModelCopy, Run, Settings, SettingsUsed, Verdict
from lookwise.results.result import OVERLAY, REGIONS_IN_USE, SKELETON, Result, keep_model
from lookwise.room import human
from lookwise.room.attention import attention_table, together_table, with_clock
from lookwise.room.coding import Coded, NameClash, code_people
from lookwise.room.joining import clock_of
from lookwise.room.model_files import GEOMETRY, SHIPPED, load_model, model_hashes
from lookwise.room.overlay import Drawing
from lookwise.room.people import (
    Frames,
    People,
    is_keypoint_input,
    one_after_another,
    people_in_keypoints,
    people_in_pixels,
)
from lookwise.room.quality import RoomQuality, judge, rank_doubts
from lookwise.room.regions import CHECK_PICTURE, as_labelme, drawn_size
from lookwise.room.setup import FileOption, Setup, read_setup
from lookwise.room.stored import parts_of, room_result, stored_people
from lookwise.room.work import RoomEdits, RoomWork, gather_work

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
    quality: RoomQuality
    doubts: pd.DataFrame
    """`doubts.csv`: the stretches to check first."""
    frame_count: int
    unmatched: list[human.Unmatched]
    """The lines of names and corrections that could not be applied. `warnings` has them too."""
    overlay: Path | None = None
    skeleton: Path | None = None
    kept: list[str] = field(default_factory=list)
    """The options that were remembered from an earlier run."""

    @property
    def people(self) -> int:
        return int(self.gaze["person"].nunique())

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"gaze.csv": self.gaze, DOUBTS: self.doubts} | super().tables()


def code_room(
    inputs: Inputs,
    out: str | Path,
    *,
    model: FileOption = None,
    regions: FileOption = None,
    names: FileOption = None,
    lens: FileOption = None,
    start: datetime | str | None = None,
    join: bool | None = None,
    stills: bool | None = None,
    overlay: bool = False,
    skeleton: bool = False,
    fps: float | None = None,
    forget: Collection[str] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Batch[RoomResult]:
    """Estimate everyone's gaze and its target, and write the tables of each input.

    The files in a recording's `<stem>.human/` folder are applied as well, and never changed.
    Each recording remembers its options, and one that is None stays as in its last run.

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
    forget, workers, scheduler
        As in `code_screen`.
    """
    if fps is not None and not 0 < fps <= 1000:
        raise UsageError("The frame rate must be above 0 and at most 1000.")
    if join and stills:
        raise UsageError("Unrelated pictures cannot be joined. Leave out --join or --stills.")
    given = read_setup(regions, names, lens, start) | {"fps": fps, "stills": stills}
    choices = Choices(Setup.defaults() | {"join": None}, given, forget)
    found = with_hashes(_find(inputs, out))
    joined = found if join else []
    if join is None and not choices.forgets("join"):
        joined = _joined_before(found, as_paths(inputs))
    parts = _by_folder(joined) | {one: [one] for one in found if not join and one not in joined}
    if not parts:
        raise UsageError("There is no video or keypoint file to join.")
    check_is_of_one(len(parts), names, start)
    given["model"] = _model_option(model, Path(out))
    parts = dict(zip(place(list(parts), "room"), parts.values(), strict=True))

    def job(recording: Recording, work: Work) -> RoomResult:
        with recording.result.lock(work.check):
            return code(recording, work)

    def code(recording: Recording, work: Work) -> RoomResult:
        result, paths = recording.result, [part.path for part in parts[recording]]
        setup, kept = recording.earlier_options(Setup).changed_by(choices)
        share = (1 - _OVERLAY_SHARE * (overlay + skeleton)) / len(paths)
        if paths == [recording.path]:
            people = _watch(recording, setup, work.part(share))
        else:
            files = zip(parts_of(result, paths), parts[recording], strict=True)
            seen = [
                _watch(replace(one, hashes=part.hashes), setup, work.part(share))
                for one, part in files
            ]
            people, kept = (
                one_after_another(seen, paths, result),
                kept if join else [*kept, "--join"],
            )
        settings = recording.settings("room", people.source, setup)
        written, coded = _write_tables(recording, people, setup, settings)
        drawing, drawn = Drawing(people, coded, recording, work.part(_OVERLAY_SHARE)), {}
        if overlay:
            drawn["overlay"] = result.drawing(OVERLAY) or drawing.write_overlay(paths)
        if skeleton:
            drawn["skeleton"] = result.drawing(SKELETON) or drawing.write_skeletons(SKELETON)
        return replace(
            written, overlay=drawn.get("overlay"), skeleton=drawn.get("skeleton"), kept=kept
        )

    return run_batch(list(parts), job, workers=workers, scheduler=scheduler, progress=progress)


def update_room(
    run_file: str | Path,
    *,
    model: FileOption = None,
    regions: FileOption = None,
    names: FileOption = None,
    lens: FileOption = None,
    start: datetime | str | None = None,
    forget: Collection[str] = (),
) -> RoomResult:
    """Code a stored result again from its `<stem>.run.json` and observations, without the video.

    It applies `<stem>.human/` as it now is. An option replaces that of the earlier run, and the
    others are kept, unless `forget` names them. Overlays that would no longer match are deleted.
    """
    result = room_result(Path(run_file))
    given = read_setup(regions, names, lens, start) | {"model": _model_option(model, result.out)}
    # The rate and --stills went into the observations.
    defaults = {k: value for k, value in Setup.defaults().items() if k not in ("fps", "stills")}
    with result.lock():
        settings = result.settings()
        setup, kept = result.options(Setup).changed_by(Choices(defaults, given, forget))
        path, hashes = result.locate(settings.input.path), settings.input.hashes
        people = stored_people(result)
        if people.source.hashes != hashes:
            remedy = "Run `lookwise room` on the input again"
            raise InputError(result.observations, "they are of another input", remedy)
        written, _ = _write_tables(
            Recording(path, result.name, result.out), people, setup, settings
        )
    return replace(written, kept=kept)


def code_again(result: Result) -> None:
    update_room(result.run_file)


def check_is_of_one(recordings: int, names: FileOption, start: datetime | str | None) -> None:
    if recordings > 1 and (start is not None or names is not None):
        raise UsageError(f"A start time or a names file is of one recording, not of {recordings}.")


def _model_option(model: FileOption, out: Path) -> str | ModelCopy | None:
    """Check a model, and keep a copy of it unless it comes with lookwise."""
    if model is None or model in (*SHIPPED, GEOMETRY):
        return None if model is None else str(model)
    load_model(model)
    return keep_model(Path(model), out)


def _watch(recording: Recording, setup: Setup, work: Work) -> People:
    if is_keypoint_input(recording.path):
        return people_in_keypoints(recording, stills=setup.stills, fps=setup.fps)
    return people_in_pixels(recording, work, stills=setup.stills)


def code_stored(result: Result) -> tuple[Frames, Coded]:
    """Code a stored result as its tables were coded, and write nothing."""
    people, setup = stored_people(result), result.options(Setup)
    return people.frames, _code(result, people, setup, result.settings())[0]


def _code(
    result: Result, people: People, setup: Setup, settings: Settings
) -> tuple[Coded, RoomEdits, RoomWork]:
    earlier = result.remembered() or settings
    edits = RoomEdits(result, result.journal(settings))
    size = people.size or drawn_size(setup.regions)
    work = gather_work(edits, setup, size, clock_of(earlier.input), clock_of(settings.input))
    try:
        return code_people(people, load_model(_model_of(result, setup)), setup, work), edits, work
    except NameClash as error:
        raise InputError(result.run_file, str(error), "Rename one") from error


def _model_of(result: Result, setup: Setup) -> str | Path:
    return result.model_file(setup.model) if isinstance(setup.model, ModelCopy) else setup.model


def _write_tables(
    recording: Recording, people: People, setup: Setup, settings: Settings
) -> tuple[RoomResult, Coded]:
    result = recording.result
    hashes = result.human_hashes()
    coded, edits, work = _code(result, people, setup, settings)
    warnings = [*coded.warnings, *edits.journal.notes]
    measured = RoomLooks.of(recording, coded.looks, setup.start, [*recording.notes, *warnings])
    written = RoomResult(
        **vars(measured),
        gaze=coded.gaze,
        quality=judge(coded, people.frames),
        doubts=rank_doubts(coded, people.frames),
        frame_count=len(people.frames.number),
        unmatched=coded.unmatched,
    )
    used = setup.model_dump(mode="json", exclude={"clocks"})
    used |= {"model": str(setup.model), "stills": people.frames.unrelated}
    run = Run(
        command="room",
        input=settings.input,
        models=people.models | model_hashes(_model_of(result, setup)),
        settings=SettingsUsed(**used),
        sides="image",
        quality=Verdict(**written.quality.model_dump()),
        keypoint_source=people.keypoint_source,
        picture_size=coded.size,
        people=coded.people,
        regions=list(dict.fromkeys(region.name for region in coded.regions if region.is_target)),
        unmatched=list(map(asdict, coded.unmatched)),
        human_files=hashes,
        human=edits.summary(coded.gaze),
        warnings=warnings,
    )
    drawn = as_labelme(coded.regions, coded.size) if edits.journal.standing(Shape) else None
    settings = settings.but(options=setup.but(clocks=work.clocks).model_dump(mode="json"))
    result.publish(run, {**written.tables(), REGIONS_IN_USE: drawn}, settings, [hashes])
    return written, coded


def _find(inputs: Inputs, out: str | Path) -> list[Recording]:
    """List the recordings. Regions and lenses that lie in a folder with them are passed over."""

    def is_input(path: Path) -> bool:
        if path.suffix.lower() != ".json" or not path.is_file():
            return not path.name.endswith(CHECK_PICTURE)
        head = peek(path)
        return '"shapes"' not in head and '"camera_matrix"' not in head

    return find_recordings(inputs, out, MEDIA_SUFFIXES | {".json"}, is_openpose_folder, is_input)


def _joined_before(found: Sequence[Recording], named: Collection[Path]) -> list[Recording]:
    """Give the files of the folders that an earlier run joined, but none that is named itself."""
    parts = hashes_of_joined(found[0].out) if found else set()
    inside = [one for one in found if one.path not in named and not is_photo(one.path)]
    folders = {one.path.parent for one in inside if parts.intersection(one.hashes)}
    return [one for one in inside if one.path.parent in folders]


def _by_folder(found: Sequence[Recording]) -> dict[Recording, list[Recording]]:
    """Make one recording of the videos or keypoint files of each folder, named after it."""
    folders = defaultdict(list)
    for recording in sorted(found, key=lambda recording: natural_key(recording.path.name)):
        if not is_photo(recording.path):
            folders[recording.path.absolute().parent].append(recording)
    wholes = find_recordings(folders, found[0].out, (), lambda folder: True) if folders else []
    return {
        replace(whole, hashes=tuple(sha for part in parts for sha in part.hashes)): parts
        for whole, parts in zip(wholes, folders.values(), strict=True)
    }
