"""`lookwise lookit`: from a download to `trials.csv`."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from lookwise.errors import InputError, UsageError
from lookwise.formats.lookit_names import VideoName
from lookwise.lookit.coding import choose_videos, code_response
from lookwise.lookit.consent import apply_consent
from lookwise.lookit.design import Design, copy_design
from lookwise.lookit.download import Download, Member, open_download
from lookwise.lookit.placed import PlacedTrials
from lookwise.lookit.plan import Plan, Skip, plan_response
from lookwise.lookit.responses import WITHDRAWN, Response, read_responses
from lookwise.lookit.study import responses_in, tabulate_study
from lookwise.measures.settings import MeasureSettings
from lookwise.measures.trials import NoSidesError
from lookwise.parallel.batch import Progress, Work, run_batch
from lookwise.results.options import Choices
from lookwise.results.recordings import Inputs, as_paths
from lookwise.results.studies import REPORT, LookitRecord, Study, lookit_study
from lookwise.results.study_tables import checked_exports
from lookwise.results.upgrade import UNPACKED
from lookwise.screen.calibration import Layout
from lookwise.screen.visit import ScreenSettings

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


def code_lookit(
    download: Inputs,
    out: str | Path,
    *,
    design: str | Path | None = None,
    fields: Sequence[str] | None = None,
    settings: MeasureSettings | Mapping[str, Any] | None = None,
    exports: Collection[str] | None = None,
    layout: Layout | None = None,
    mirrored: Mapping[str, bool] | None = None,
    forget: Collection[str] = (),
    delete_withdrawn: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> LookitResult:
    """Code every video of a Lookit download, and write its tables and a report into `out`.

    The study remembers its options, from `design` to `mirrored`. One that is None stays as in the
    last run, and the result's `kept` lists those.

    Parameters
    ----------
    download
        The video zip or folder, and the all-responses JSON or else the frame-data CSVs with the
        overview CSV. A folder that holds them will do.
    design
        A table that gives trials a `target_side`, `word_onset_ms`, `condition` or other columns.
    fields
        Further fields of each trial's own data to copy.
    settings
        How to measure. A mapping changes only the settings that it names.
    exports
        `eyetrackingr`, `peekbank` or both.
    mirrored
        By response uuid, or its first characters: whether the camera mirrored the picture. For
        other responses the calibration decides, and without clear evidence they are not flipped.
    delete_withdrawn
        Delete what earlier runs derived from responses that are withdrawn or have lost their
        consent. It is otherwise set aside.
    forget, workers, scheduler
        As in `code_screen`.
    """
    out, paths = Path(out), as_paths(download)
    if out.resolve() in [path.resolve() for path in paths]:
        raise UsageError(f"{out} is the download. Give -o a folder of its own.")
    given = vars(settings) if isinstance(settings, MeasureSettings) else settings or {}
    given = {**given, "layout": layout, "field": None if fields is None else list(fields)}
    given["export"] = None if exports is None else checked_exports(exports, out)
    given["design"] = None if design is None else copy_design(Path(design))
    with ExitStack() as stack:
        stack.enter_context((study := lookit_study(out)).lock())
        earlier = _earlier_record(study)
        record, kept = _with_options(earlier, given, forget, isinstance(settings, MeasureSettings))
        table, files = Design(record.design, record.fields), open_download(paths, out, stack)
        found = read_responses(files.data)
        stated = record.mirrored | _stated_mirroring(mirrored or {}, found.by_uuid)
        is_older = found.downloaded_at < earlier.downloaded_at
        earlier, skipped, warnings = apply_consent(study, earlier, found, delete=delete_withdrawn)
        plans = _plan(found.by_uuid, files, study, table, skipped)
        _check_sides(plans, record.layout, record.exports)
        order = {plan.name: place for place, plan in enumerate(plans)}
        failures: list[InputError] = []

        def job(plan: Plan, work: Work) -> str:
            screen = ScreenSettings(record.layout, stated.get(plan.name))
            results, failed = code_response(plan, out, screen, work)
            stems = [Path(result.recording.name).name for result in results]
            skips = [Skip(plan.name, video.stem, error.cause) for video, error in failed.items()]
            if is_older:
                _keep_privacy(plan.response, out / plan.name)
            PlacedTrials.of(
                plan,
                order=order[plan.name],
                videos=stems,
                mirrored=screen.mirrored,
                skipped=plan.skipped + skips,
            ).write(out / plan.name)
            failures.extend(failed.values())
            for stem, result in zip(stems, results, strict=True):
                warnings.extend(f"{stem}: {warning}" for warning in result.warnings)
            return plan.name

        batch = run_batch(plans, job, workers=workers, scheduler=scheduler, progress=progress)
        left_out = [plan.name for plan in plans if plan.name not in batch.results]
        skipped += [Skip(name, "", "coding failed") for name in left_out]
        warnings = table.warnings + sorted(warnings) + _clear_unpacked(out / UNPACKED)
        consent = earlier.model_dump(include={"withdrawn", "without_consent", "downloaded_at"})
        record = record.but(
            **consent, mirrored=stated, left_out=left_out, skipped=skipped, warnings=warnings
        )
        tables = tabulate_study(study, record)
    failures = batch.failures + sorted(failures, key=str)
    return LookitResult(*tables, out / REPORT, warnings, failures, kept)


def _earlier_record(study: Study[LookitRecord]) -> LookitRecord:
    if study.exists():
        return study.record()
    for name in (*study.tables, *responses_in(study.folder)):
        if (study.folder / name).exists():
            cause = f"{study.folder / name} is not from an earlier lookit, and could be replaced"
            raise UsageError(f"{cause}. Give -o another folder.")
    return LookitRecord(withdrawn=[], skipped=[])


def _with_options(
    record: LookitRecord, given: Mapping[str, Any], forget: Collection[str], whole_settings: bool
) -> tuple[LookitRecord, list[str]]:
    """Give the record with this call's options, and list those that were kept."""

    def options(record: LookitRecord) -> dict[str, Any]:
        own = {"design": record.design, "field": record.fields, "export": record.exports}
        return own | {"layout": record.layout, "mirrored": record.mirrored} | vars(record.settings)

    stored = options(record.but(settings=MeasureSettings()) if whole_settings else record)
    values, kept = Choices(options(LookitRecord(withdrawn=[])), given, forget).over(stored)
    if (design := values.pop("design")) and design.text is None:
        design = copy_design(Path(design.name))
    own = {"design": design, "fields": values.pop("field"), "exports": values.pop("export")}
    own |= {
        "layout": ScreenSettings(values.pop("layout")).layout,
        "mirrored": values.pop("mirrored"),
    }
    return record.but(**own, settings=MeasureSettings(**values)), kept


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


def _stated_mirroring(stated: Mapping[str, bool], responses: Collection[str]) -> dict[str, bool]:
    whole: dict[str, bool] = {}
    for start, mirrored in stated.items():
        found = [uuid for uuid in responses if start and uuid.startswith(start.lower())]
        if len(found) != 1:
            raise UsageError(f'The uuids of {len(found)} responses begin "{start}". Name one.')
        if whole.setdefault(found[0], mirrored) != mirrored:
            raise UsageError(f"{found[0]} is said to be both mirrored and not.")
    return whole


def _plan(
    responses: Mapping[str, Response],
    files: Download,
    study: Study[LookitRecord],
    design: Design,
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
        plan_response(response, choose_videos(study.folder, uuid, videos[uuid]), design)
        for uuid, response in responses.items()
        if not response.barred
    ]
    if plans and not any(plan.videos for plan in plans):
        raise UsageError(
            "The download holds no video of these responses, other than consent clips. "
            "Add the zip or folder of all videos, with Lookit's own file names."
        )
    return plans


def _check_sides(plans: Sequence[Plan], layout: Layout, exports: Collection[str]) -> None:
    aimed = any(fields.get("target_side") for plan in plans for _, fields in plan.trials)
    if aimed and layout == "single":
        raise NoSidesError("A trial's target_side")
    if plans and "peekbank" in exports and not aimed:
        raise UsageError("The export for Peekbank needs a target_side. Give it in --design.")
