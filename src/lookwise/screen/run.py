"""`lookwise screen`: from webcam videos to result files."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from lookwise.codes.arrays import Floats, Picture
from lookwise.errors import InputError
from lookwise.formats.model import ReadOptions
from lookwise.media.index import MEDIA_SUFFIXES
from lookwise.parallel.batch import Batch, Progress, Work, run_batch
from lookwise.results.options import Choices
from lookwise.results.placing import place, with_hashes
from lookwise.results.recordings import Inputs, Recording, find_recordings
from lookwise.results.records import Source
from lookwise.results.result import OVERLAY, keep_model
from lookwise.results.zipped import size_of
from lookwise.screen.calibration import Layout
from lookwise.screen.camera import Camera
from lookwise.screen.coder import LabModel
from lookwise.screen.folder_visits import FolderVisit, find_visits
from lookwise.screen.label_files import match_labels, read_labels
from lookwise.screen.learning.crop_network import CropNetwork, cut_crops, find_regions
from lookwise.screen.model_files import ModelFile, load_model
from lookwise.screen.options import Labels, ScreenOptions
from lookwise.screen.overlay import write_screen_overlay
from lookwise.screen.participant import FaceHint, find_tracklets, hinted
from lookwise.screen.settings import Participant, ScreenSettings, read_given
from lookwise.screen.tables import ScreenResult, Watched, keep_chances, write_visit
from lookwise.screen.visit import Clip, CodedClip, as_marked, code_visit, participant_rows
from lookwise.vision.faces.observer import FaceObserver
from lookwise.vision.observations import Observations, is_stored, observe

_LABELS_AGAIN = "Give --labels again, or --forget labels"
_LABELS_OFF_MS = 100
_OF_THE_STUDY = ("layout", "areas", "participant", "camera", "screen_cm", "distance_cm", "model")
"""A new video takes these from the others of its run. The rest are of one picture or child."""


def code_screen(
    inputs: Inputs,
    out: str | Path,
    *,
    layout: Layout | None = None,
    mirrored: bool | None = None,
    stills: bool | None = None,
    face: FaceHint | None = None,
    crop: tuple[int, int, int, int] | str | None = None,
    participant: Participant | None = None,
    camera: Camera | None = None,
    screen_cm: tuple[float, float] | None = None,
    distance_cm: float | None = None,
    areas: str | Path | None = None,
    calibration: str | Path | None = None,
    labels: Inputs | None = None,
    reading: ReadOptions | None = None,
    model: str | Path | None = None,
    visits: bool | None = None,
    forget: Collection[str] = (),
    overlay: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Batch[ScreenResult]:
    """Code each frame of webcam videos or photos, and write the results into `out`.

    Each recording remembers its options, from `layout` to `visits`. One that is None stays as in
    the recording's last run, and a result's `kept` lists those.

    Parameters
    ----------
    layout
        `sides` codes left, right and away. `single`, for one central stimulus, codes on and away.
        `three` codes left, center, right and away.
    mirrored
        Whether the camera mirrors the picture. By default it is assumed not to.
    stills
        Treat frames as unrelated pictures: no tracking, smoothing or calibration.
    face
        The participant's face. By default it is the youngest.
    crop
        The x, y, width and height in pixels of the only part of the picture to search.
    participant
        `child` never codes an adult, and `adult` never a child.
    camera
        The edge of the screen at which the camera is, as the participant sees it, or `between`
        two monitors. By default it is at the top, or between if the gaze plainly shows that.
    screen_cm, distance_cm
        The screen's width and height, and its distance from the eyes.
    areas
        A file of named areas of the screen, which are coded in place of a layout.
    calibration
        A table of moments at which the participant looked at known points of the screen.
    labels
        Coding files, or folders of them, matched to the inputs by stem. Their looks are kept as
        given, and the coder learns from them. `reading` says how to read them.
    model
        A file that `train_screen` wrote. A network keeps labels, but does not learn from them.
    visits
        The videos of each folder are one participant's at one sitting, and are coded together.
    forget
        The names of options to set back to their defaults, or `all`.
    overlay
        Also write a copy of each input with the results drawn on it.
    workers, scheduler
        The number of local processes, or the address of a Dask scheduler whose workers see the
        same files. Neither changes the results.
    """
    given = read_given(
        layout=layout,
        mirrored=mirrored,
        stills=stills,
        face=face,
        crop=crop,
        participant=participant,
        camera=camera,
        screen_cm=screen_cm,
        distance_cm=distance_cm,
        areas=areas,
        calibration=calibration,
    )
    choices, load = (
        Choices(_flat(ScreenOptions()) | {"visits": None}, given, forget),
        cache(load_model),
    )
    _nested(choices.over({})[0])  # a wrong value is refused before any work
    recordings = find_recordings(inputs, out, MEDIA_SUFFIXES)
    label_files = {} if labels is None else match_labels(labels, recordings, reading)
    codes_of = {one.path: label_files[one.name] for one in recordings if one.name in label_files}
    file = None if model is None else load(Path(model))
    recordings = place(with_hashes(recordings), "screen")
    if calibration is not None:
        given["calibration"].check_names([recording.name for recording in recordings])
    earlier = _earlier_options(recordings)
    if model is not None and file is not None:
        for stored in earlier.values():
            file.check_fit(_nested(choices.over(stored)[0]).settings)
        given["model"] = keep_model(Path(model), Path(out))

    is_apart = visits is False or (visits is None and choices.forgets("visits"))
    folders = [] if is_apart else find_visits(recordings, all_folders=bool(visits))

    def job(item: Recording | FolderVisit, work: Work) -> list[ScreenResult]:
        own = item.recordings if isinstance(item, FolderVisit) else [item]
        others = item.earlier if isinstance(item, FolderVisit) else []
        results = [*(one.result for one in own), *others]
        with min(results, key=lambda result: result.name).lock(work.check):
            work = work.part(1 / len(own))
            watched, trained, kept = zip(*(prepare(one, work) for one in own), strict=True)
            clips = item.clips(watched) if isinstance(item, FolderVisit) else watched
            work = work.part(1 / count_passes(trained[0], overlay))
            coded = write_codes(clips, trained[0], overlay, work)
        remembered = ["--visits"] if isinstance(item, FolderVisit) and not visits else []
        return [replace(one, kept=[*kept[0], *remembered]) for one in coded]

    def prepare(recording: Recording, work: Work) -> tuple[Watched, ModelFile | None, list[str]]:
        result, stored = recording.result, _flat(recording.earlier_options(ScreenOptions))
        if not result.exists():
            stored = earlier.get(recording, stored)
        if recording.path in codes_of:
            stored["labels"] = None
        values, kept = choices.over(stored)
        options, trained = _nested(values), None
        options = options.but(settings=options.settings.of(recording.name))
        if options.model is not None:
            trained = file or load(result.model_file(options.model))
            trained.check_fit(options.settings)
        work = work.part(1 / count_passes(trained, overlay))
        seen = watch(recording, options.settings, work)
        options = with_labels(options, recording, seen, codes_of.get(recording.path), reading)
        settings = recording.settings("screen", Source(**seen.identity), options)
        return Watched(recording, seen, settings), trained, kept

    in_visits = {recording for folder in folders for recording in folder.recordings}
    items: list[Recording | FolderVisit] = [one for one in recordings if one not in in_visits]
    batch = run_batch(
        [*items, *folders], job, workers=workers, scheduler=scheduler, progress=progress
    )
    return Batch([result for results in batch.results for result in results], batch.failures)


def _flat(options: ScreenOptions) -> dict[str, Any]:
    return vars(options.settings) | {"labels": options.labels, "model": options.model}


def _nested(values: dict[str, Any]) -> ScreenOptions:
    settings = ScreenSettings(**{name: values[name] for name in vars(ScreenSettings())})
    return ScreenOptions(settings=settings, labels=values["labels"], model=values["model"])


def _earlier_options(recordings: Sequence[Recording]) -> dict[Recording, dict[str, Any]]:
    """Give each recording's options. A new one gets those that the run's others agree on."""
    earlier = {}
    for recording in recordings:
        with suppress(InputError):  # its own job says what is wrong
            if recording.result.exists():
                earlier[recording] = _flat(recording.earlier_options(ScreenOptions))
    first = next(iter(earlier.values()), {})
    shared = {
        name: first[name]
        for name in _OF_THE_STUDY
        if first and all(options[name] == first[name] for options in earlier.values())
    }
    return {recording: earlier.get(recording, dict(shared)) for recording in recordings}


def watch(recording: Recording, settings: ScreenSettings, work: Work) -> Observations:
    """Observe a video. If no face is found where the user points, look there more closely."""
    usual, hint = FaceObserver(settings.stills, crop=settings.crop), settings.face
    if hint is None:
        return observe(recording, usual, work)
    closer = replace(usual, focus=(hint.x, hint.y))
    if not is_stored(recording.result.observations, {"observer": closer.signature}):
        seen = observe(recording, usual, work)
        if hinted(seen, find_tracklets(seen, settings.stills), hint):
            return seen
    return observe(recording, closer, work)


def count_passes(trained: ModelFile | None, overlay: bool) -> int:
    """Give how often each video is decoded, for the progress bar."""
    return 1 + overlay + (trained is not None and isinstance(trained.model, CropNetwork))


def with_labels(
    options: ScreenOptions,
    recording: Recording,
    seen: Observations,
    codes: Path | None,
    reading: ReadOptions | None,
) -> ScreenOptions:
    """Give the options with the looks of a coding file, or else check the remembered ones."""
    if codes is not None:
        looks = read_labels(codes, seen, options.settings, reading)
        return options.but(labels=Labels.of(codes.name, looks))
    kept = options.labels.looks if options.labels else []
    if options.settings.layout != "single" and any(look.target == "on" for look in kept):
        cause = "its labels were given for a single stimulus, and have no sides"
        raise InputError(recording.path, cause, _LABELS_AGAIN)
    if kept and (earlier := recording.remembered()) is not None:
        then_ms = earlier.input.first_frame_offset_ms or 0
        if abs(then_ms - seen.identity["first_frame_offset_ms"]) > _LABELS_OFF_MS:
            cause = "an earlier lookwise may have put its labels on another clock than a player's"
            raise InputError(recording.path, cause, _LABELS_AGAIN)
    return options


def write_codes(
    visit: Sequence[Watched], trained: ModelFile | None, overlay: bool, work: Work
) -> list[ScreenResult]:
    """Code the watched clips of one visit, and write their tables and any overlays."""
    for one in visit:
        result, options = one.recording.result, one.options
        if trained is None or not isinstance(trained.model, CropNetwork):
            keep_chances(result, None)
        elif size_of(one.recording.path) is not None:
            keep_chances(result, _chances(one.clip(), options.settings, trained.model, work))
        elif one.recording.earlier_options(ScreenOptions).model != options.model:
            cause = "the video is gone, and the trained network needs it"
            raise InputError(one.recording.path, cause, "Give it again")
    results = write_visit(visit)
    for coded in results if overlay else ():
        recording = coded.recording
        if size_of(recording.path) is not None and not recording.result.drawing(OVERLAY):
            write_screen_overlay(recording, coded.frames, coded.mirroring, work)
    return results


def code_clip(clip: Clip, settings: ScreenSettings, model: LabModel | CropNetwork) -> CodedClip:
    """Code one clip with a model of either kind. A network reads the video again."""
    if isinstance(model, LabModel):
        return code_visit([clip], settings, model)[0]
    return code_visit([replace(clip, chances=_chances(clip, settings, model))], settings)[0]


def _chances(
    clip: Clip, settings: ScreenSettings, network: CropNetwork, work: Work | None = None
) -> Floats:
    settings = as_marked(settings, [clip])
    (rows,), _ = participant_rows([clip], settings)
    regions, mirrored = find_regions(clip.seen, rows, network.region), bool(settings.mirrored)

    def crops() -> Iterator[Picture]:
        for crop in cut_crops(clip.recording.path, regions, network.region, network.size, mirrored):
            yield crop
            if work is not None:
                work.advance(1 / len(rows))

    return network.chances(crops(), mirrored)
