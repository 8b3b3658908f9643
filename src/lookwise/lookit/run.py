"""`lookwise lookit`: from a download to `trials.csv`."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from lookwise.analysis.measure import checked_exports
from lookwise.errors import InputError, UsageError
from lookwise.formats.finding import LOOKIT_RUN
from lookwise.formats.tables import listed
from lookwise.lookit.coding import code_response
from lookwise.lookit.design import Design
from lookwise.lookit.download import Download, Member, open_download
from lookwise.lookit.folder import SET_ASIDE, ResultFolder
from lookwise.lookit.names import VideoName
from lookwise.lookit.plan import Plan, Skip, plan_response
from lookwise.lookit.responses import WITHDRAWN, Response, read_responses
from lookwise.lookit.stored import keep_response
from lookwise.lookit.tables import ResponseTables, publish, tabulate
from lookwise.measures.settings import MeasureSettings
from lookwise.measures.trials import NoSidesError
from lookwise.parallel.batch import Progress, Work, run_batch
from lookwise.report.page import write_report
from lookwise.results.files import lock_on
from lookwise.results.recordings import Inputs, as_paths
from lookwise.screen.calibration import Layout
from lookwise.screen.visit import ScreenSettings
from lookwise.version import __version__

_STALE = "coded earlier, and not in this download"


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


def code_lookit(
    download: Inputs,
    out: str | Path,
    *,
    design: str | Path | None = None,
    fields: Sequence[str] = (),
    settings: MeasureSettings | None = None,
    exports: Collection[str] = (),
    layout: Layout = "sides",
    mirrored: Mapping[str, bool] | None = None,
    delete_withdrawn: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> LookitResult:
    """Code every video of a Lookit download, and write its tables and a report into `out`.

    Parameters
    ----------
    download
        The video zip or folder, and the all-responses JSON or else the frame-data CSVs with the
        overview CSV. A folder that holds them will do.
    design
        A table that gives trials a `target_side`, `word_onset_ms`, `condition` or other columns.
    fields
        Further fields of each trial's own data to copy.
    exports
        `eyetrackingr`, `peekbank` or both.
    mirrored
        By response uuid, or its first characters: whether the camera mirrored the picture. For
        other responses the calibration decides, and without clear evidence they are not flipped.
    delete_withdrawn
        Delete what earlier runs derived from withdrawn responses, which is otherwise set aside.
    workers, scheduler
        As in `code_screen`.
    """
    out, settings = Path(out), settings or MeasureSettings()
    exports, paths = checked_exports(exports, out), as_paths(download)
    table = Design(None if design is None else Path(design), fields)
    if out.resolve() in [path.resolve() for path in paths]:
        raise UsageError(f"{out} is the download. Give -o a folder of its own.")
    with ExitStack() as stack:
        stack.enter_context(lock_on(out / LOOKIT_RUN))
        folder = ResultFolder(out)
        files = open_download(paths, out, stack)
        responses = read_responses(files.data, out)
        stated = _stated_mirroring(mirrored or {}, responses)
        skipped, warnings = _withdraw(responses, folder, delete_withdrawn)
        plans = _plan(responses, files, folder, table, skipped)
        _check_sides(plans, layout, exports)
        screen = {p.name: ScreenSettings(layout, stated.get(p.name)) for p in plans}
        order = {plan.name: place for place, plan in enumerate(plans)}
        failures: list[InputError] = []

        def job(plan: Plan, work: Work) -> ResponseTables:
            with lock_on(out / plan.name, work.check):
                coded = code_response(plan, folder, screen[plan.name], work)
                keep_response(plan, coded, out, order[plan.name])
            failures.extend(coded.failures.values())
            for video, own in coded.videos.items():
                warnings.extend(
                    f"{video.stem}: {warning}" for warning in [*own.warnings, *own.notes]
                )
            return tabulate(plan, coded, settings, sides=layout == "sides")

        batch = run_batch(plans, job, workers=workers, scheduler=scheduler, progress=progress)
        done = {part.summary["response"] for part in batch.results}
        skipped += [Skip(plan.name, "", "coding failed") for plan in plans if plan.name not in done]
        skipped += [skip for part in batch.results for skip in part.skipped]
        warnings, failures = table.warnings + sorted(warnings), sorted(failures, key=str)
        tables = publish(batch.results, skipped, folder, settings, exports)
        folder.record(
            lookwise_version=__version__,
            sides="participant",
            settings=asdict(settings)
            | {"layout": layout, "mirrored": stated, "fields": list(fields)},
            design=None if design is None else str(Path(design).resolve()),
            left_out=sorted(folder.responses() - done),
            warnings=warnings,
        )
        return LookitResult(*tables, write_report(out), warnings, batch.failures + failures)


def _stated_mirroring(stated: Mapping[str, bool], responses: Collection[str]) -> dict[str, bool]:
    whole: dict[str, bool] = {}
    for start, mirrored in stated.items():
        found = [uuid for uuid in responses if start and uuid.startswith(start.lower())]
        if len(found) != 1:
            raise UsageError(f'The uuids of {len(found)} responses begin "{start}". Name one.')
        if whole.setdefault(found[0], mirrored) != mirrored:
            raise UsageError(f"{found[0]} is said to be both mirrored and not.")
    return whole


def _withdraw(
    responses: Mapping[str, Response], folder: ResultFolder, delete: bool
) -> tuple[list[Skip], list[str]]:
    """Act on withdrawals at once, so that they hold even if the run then fails or is stopped."""
    withdrawn = folder.withdrawn | {uuid for uuid, r in responses.items() if r.barred == WITHDRAWN}
    for uuid in withdrawn & responses.keys():
        responses[uuid].barred = WITHDRAWN
    done = folder.withdraw(withdrawn, delete=delete)
    skipped = [
        Skip(uuid, "", WITHDRAWN + (f": earlier results {done[uuid]}" if uuid in done else ""))
        for uuid in sorted(withdrawn)
    ]
    warning = (
        f"Earlier results and unpacked videos of withdrawn responses ({listed(done)}) are set "
        f"aside in {folder.path / SET_ASIDE}. --delete-withdrawn deletes them."
    )
    return skipped, [warning] * bool(done and not delete)


def _plan(
    responses: Mapping[str, Response],
    files: Download,
    folder: ResultFolder,
    design: Design,
    skipped: list[Skip],
) -> list[Plan]:
    videos: dict[str, dict[VideoName, Member]] = defaultdict(dict)
    for video, member in files.videos.items():
        videos[video.response][video] = member
    skipped += [Skip("", *entry) for entry in files.ignored]
    skipped += [Skip(uuid, "", _STALE) for uuid in sorted(folder.responses() - responses.keys())]
    for uuid in sorted(videos.keys() - responses.keys()):
        why = WITHDRAWN if uuid in folder.withdrawn else "its response is not in the download"
        skipped += [Skip(uuid, video.stem, why) for video in videos[uuid]]
    plans = []
    for uuid, response in responses.items():
        if response.barred:
            skipped += [Skip(uuid, "", response.barred)] * (response.barred != WITHDRAWN)
            continue
        earlier = {
            name: Member(path) for name, path in folder.earlier_videos(uuid) if path.exists()
        }
        plans.append(plan_response(response, earlier | videos[uuid], design))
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
