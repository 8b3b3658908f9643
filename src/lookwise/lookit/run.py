"""`lookwise lookit`: from a download to `trials.csv`."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from lookwise.errors import InputError, UsageError
from lookwise.formats.lookit_names import VideoName, recording_name
from lookwise.formats.model import ReadOptions
from lookwise.lookit.coding import Coding, choose_videos, code_response
from lookwise.lookit.consent import apply_consent
from lookwise.lookit.design import Design, copy_design
from lookwise.lookit.download import Download, Member, open_download
from lookwise.lookit.lags import measure_lags, sounds_in
from lookwise.lookit.options import DEFAULTS, given_options, screen_settings, with_options
from lookwise.lookit.placed import PlacedTrials
from lookwise.lookit.plan import Plan, Skip, plan_response
from lookwise.lookit.responses import WITHDRAWN, Response, read_responses
from lookwise.lookit.study import responses_in, tabulate_study
from lookwise.measures.settings import MeasureSettings
from lookwise.measures.trials import NoSidesError, check_target_areas
from lookwise.parallel.batch import Progress, Work, run_batch
from lookwise.results.files import relative_path
from lookwise.results.options import Choices
from lookwise.results.recordings import Inputs, Recording, as_paths
from lookwise.results.result import keep_model
from lookwise.results.studies import REPORT, LookitRecord, Study, lookit_study
from lookwise.results.study_tables import checked_exports
from lookwise.results.upgrade import UNPACKED
from lookwise.screen.label_files import match_labels
from lookwise.screen.model_files import load_model
from lookwise.screen.participant import FaceHint

Value = TypeVar("Value")

_PRIVACY = ("video_privacy", "databrary")
_UNPACKED_LEFT = (
    f"{UNPACKED} still holds children's videos that this download lacks. Move it elsewhere before "
    "you share the folder."
)


@dataclass(frozen=True)
class LookitResult:
    """The tables that `code_lookit` writes. Left and right are the participant's."""

    trials: pd.DataFrame
    responses: pd.DataFrame
    skipped: pd.DataFrame
    """All that was left out or absent, and why."""
    report: Path
    warnings: list[str]
    failures: list[InputError]
    kept: list[str]
    """The options that were remembered from an earlier run."""
    children: pd.DataFrame
    """A row for each visit and condition."""


def code_lookit(
    download: Inputs,
    out: str | Path,
    *,
    design: str | Path | None = None,
    fields: Sequence[str] | None = None,
    frame_events: Mapping[str, tuple[str, str]] | None = None,
    sounds: str | Path | None = None,
    settings: MeasureSettings | Mapping[str, Any] | None = None,
    exports: Collection[str] | None = None,
    mirrored: Mapping[str, bool] | None = None,
    face: FaceHint | Mapping[str, FaceHint] | None = None,
    model: str | Path | None = None,
    labels: Inputs | None = None,
    reading: ReadOptions | None = None,
    forget: Collection[str] = (),
    overlay: bool = False,
    delete_withdrawn: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **screen: Any,
) -> LookitResult:
    """Code every video of a Lookit download, and write its tables and a report into `out`.

    The study remembers its options, from `design` to `labels`, and `screen`. One that is None stays
    as in the last run, and the result's `kept` lists those.

    Parameters
    ----------
    download
        The video zip or folder, and the all-responses JSON or else the frame-data CSVs with the
        overview CSV. A folder that holds them will do.
    design
        A table that gives trials a `target`, `word_onset_ms`, `condition` or other columns.
    fields
        Further fields of each trial's own data to copy.
    frame_events
        For a kind of frame that lookwise does not know: the events that start and end its trial.
    sounds
        A folder of the stimulus sounds and videos. Each trial's lag is then measured in its video.
    settings
        How to measure. A mapping changes only the settings that it names.
    exports
        `eyetrackingr`, `peekbank` or both.
    mirrored
        By response uuid, or its first characters: whether the camera mirrored the picture. For
        other responses the calibration decides, and without clear evidence they are not flipped.
    face
        The child's face in every response, or by response as for `mirrored`.
    delete_withdrawn
        Delete what earlier runs derived from responses that are withdrawn or have lost their
        consent. It is otherwise set aside.
    model, labels, reading, forget, overlay, workers, scheduler
        As in `code_screen`. Labels are named as their videos.
    **screen
        The other settings of `code_screen`, such as `layout`.
    """
    out, paths = Path(out), as_paths(download)
    if out.resolve() in [path.resolve() for path in paths]:
        raise UsageError(f"{out} is the download. Give -o a folder of its own.")
    faces = {"": face} if isinstance(face, FaceHint) else dict(face or {})
    given = given_options(settings, screen | {"face": faces.pop("", None)})
    given["field"] = None if fields is None else list(fields)
    given["frame_events"] = None if frame_events is None else dict(frame_events)
    given["export"] = None if exports is None else checked_exports(exports, out)
    given["design"] = None if design is None else copy_design(Path(design))
    given["sounds"] = None if sounds is None else relative_path(Path(sounds), out)
    trained = None if model is None else load_model(Path(model))
    with ExitStack() as stack:
        stack.enter_context((study := lookit_study(out)).lock())
        earlier = _earlier_record(study)
        record, kept = with_options(earlier, given | {"model": model}, forget, study.record_file)
        shared = screen_settings(record, study.record_file)
        if trained is not None:
            trained.check_fit(replace(shared, mirrored=False))  # each response's is checked later
            record = record.but(model=keep_model(trained.path, out))
        known_sounds, notes = sounds_in(out, record.sounds, is_remembered=sounds is None)
        table, files = Design(record.design, record.fields), open_download(paths, out, stack)
        found = read_responses(files.data)
        points = {uuid: astuple(hint) for uuid, hint in _by_response(faces, found.by_uuid).items()}
        stated = record.mirrored | _by_response(mirrored or {}, found.by_uuid)
        record = record.but(mirrored=stated, faces=record.faces | points)
        is_older = found.downloaded_at < earlier.downloaded_at
        earlier, skipped, warnings = apply_consent(study, earlier, found, delete=delete_withdrawn)
        files.pass_over(found.unused, but=str(record.design))
        plans = _plan(found.by_uuid, files, study, table, record.frame_events, skipped)
        _check_sides(plans, record)
        check_target_areas((fields for plan in plans for _, fields in plan.trials), shared.targets)
        keeps_labels = not Choices(DEFAULTS, {}, forget).forgets("labels")
        label_files = _label_files(labels, plans, reading)
        coding = Coding(record.model, label_files, reading, keeps_labels, overlay)
        order = {plan.name: place for place, plan in enumerate(plans)}
        failures: list[InputError] = []

        def job(plan: Plan, work: Work) -> str:
            own = replace(shared, mirrored=stated.get(plan.name))
            if point := record.faces.get(plan.name):
                own = replace(own, face=FaceHint(*point))
            results, failed = code_response(plan, out, own, coding, work)
            stems = [Path(result.recording.name).name for result in results]
            skips = [Skip(plan.name, video.stem, error.cause) for video, error in failed.items()]
            if is_older:
                _keep_privacy(plan.response, out / plan.name)
            PlacedTrials.of(
                plan,
                order=order[plan.name],
                videos=stems,
                mirrored=own.mirrored,
                skipped=plan.skipped + skips,
                lags=measure_lags(plan, known_sounds, out, work) if record.sounds else None,
            ).write(out / plan.name)
            failures.extend(failed.values())
            for stem, result in zip(stems, results, strict=True):
                warnings.extend(f"{stem}: {warning}" for warning in result.warnings)
            return plan.name

        batch = run_batch(plans, job, workers=workers, scheduler=scheduler, progress=progress)
        left_out = [plan.name for plan in plans if plan.name not in batch.results]
        skipped += [Skip(name, "", "coding failed") for name in left_out]
        warnings = table.warnings + notes + sorted(warnings) + _clear_unpacked(out / UNPACKED)
        consent = earlier.model_dump(include={"withdrawn", "without_consent", "downloaded_at"})
        record = record.but(**consent, left_out=left_out, skipped=skipped, warnings=warnings)
        trials, responses, skips, children = tabulate_study(study, record)
    failures = batch.failures + sorted(failures, key=str)
    return LookitResult(trials, responses, skips, out / REPORT, warnings, failures, kept, children)


def _earlier_record(study: Study[LookitRecord]) -> LookitRecord:
    if study.exists():
        return study.record()
    for name in (*study.tables, *responses_in(study.folder)):
        if (study.folder / name).exists():
            cause = f"{study.folder / name} is not from an earlier lookit, and could be replaced"
            raise UsageError(f"{cause}. Give -o another folder.")
    return LookitRecord(withdrawn=[], skipped=[])


def _keep_privacy(response: Response, folder: Path) -> None:
    """An older download does not take back what a parent has since asked for."""
    with suppress(InputError):
        about = PlacedTrials.read(PlacedTrials.file_in(folder)).about
        response.about |= {name: about[name] for name in _PRIVACY if name in about}


def _clear_unpacked(folder: Path) -> list[str]:
    """Remove the folder of videos that 0.2.0 unpacked, once it is empty, or else warn of it."""
    for path in (*folder.glob("*"), folder):
        with suppress(OSError):
            path.rmdir()
    return [_UNPACKED_LEFT] if folder.exists() else []


def _by_response(stated: Mapping[str, Value], responses: Collection[str]) -> dict[str, Value]:
    """Give what is said of responses by their whole uuids, of which the start is enough."""
    whole: dict[str, Value] = {}
    for start, value in stated.items():
        found = [uuid for uuid in responses if start and uuid.startswith(start.lower())]
        if len(found) != 1:
            raise UsageError(f'The uuids of {len(found)} responses begin "{start}". Name one.')
        if whole.setdefault(found[0], value) != value:
            raise UsageError(f"{found[0]} is named twice, and the two disagree.")
    return whole


def _plan(
    responses: Mapping[str, Response],
    files: Download,
    study: Study[LookitRecord],
    design: Design,
    frame_events: Mapping[str, tuple[str, str]],
    skipped: list[Skip],
) -> list[Plan]:
    videos: dict[str, dict[VideoName, Member]] = defaultdict(dict)
    for video, member in files.videos.items():
        videos[video.response][video] = member
    skipped += [Skip("", *entry) for entry in files.ignored]
    withdrawn = study.record().withdrawn
    for uuid in sorted(videos.keys() - responses.keys()):
        why = WITHDRAWN if uuid in withdrawn else "its response is not in the download"
        skipped += [Skip(uuid, video.stem, why) for video in videos[uuid]]
    plans = [
        plan_response(
            response, choose_videos(study.folder, uuid, videos[uuid]), design, frame_events
        )
        for uuid, response in responses.items()
        if not response.barred
    ]
    if plans and not any(plan.videos for plan in plans):
        raise UsageError(
            "The download holds no video of these responses, other than consent clips. "
            "Add the zip or folder of all videos, with Lookit's own file names."
        )
    return plans


def _label_files(
    labels: Inputs | None, plans: Sequence[Plan], reading: ReadOptions | None
) -> dict[str, Path]:
    recordings = [
        Recording(member.path, recording_name(video), Path())
        for plan in plans
        for video, member in plan.videos.items()
    ]
    return {} if labels is None else match_labels(labels, recordings, reading)


def _check_sides(plans: Sequence[Plan], record: LookitRecord) -> None:
    aimed = any(fields.get("target_side") for plan in plans for _, fields in plan.trials)
    if aimed and not record.has_sides:
        raise NoSidesError("A trial's target_side")
    if plans and "peekbank" in record.exports and not aimed:
        raise UsageError("The export for Peekbank needs a target_side. Give it in --design.")
