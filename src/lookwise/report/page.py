"""`lookwise report`: one self-contained HTML page for a result folder."""

from collections import Counter, defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from lookwise.codes.timeline import SCREEN_LOOKS, SIDES_NOTE
from lookwise.errors import InputError, UsageError
from lookwise.measures.trials import EXCLUDED_IN_REVIEW
from lookwise.report.children import children_plot, exclusion_steps
from lookwise.report.contents import Contents, read_contents
from lookwise.report.rooms import room_rows
from lookwise.report.screens import screen_groups, skipped_rows
from lookwise.report.timelines import STEPS
from lookwise.report.wording import counted, duration, percent
from lookwise.results.files import atomic
from lookwise.results.studies import REPORT
from lookwise.version import __version__


def write_page(
    folder: Path,
    out: str | Path | None = None,
    *,
    faces: bool = False,
    outdated: Collection[InputError] = (),
) -> Path:
    """Write the report of a folder's tables as they are. `outdated` says which not to show."""
    out = folder / REPORT if out is None else Path(out)
    if out.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{out} is not the name of a page. End it with .html.")
    contents = read_contents(folder, outdated)
    groups, rooms = screen_groups(contents, faces=faces), room_rows(contents)
    rows = [row for group in groups for row in group.rows]
    skipped = defaultdict(list)
    for row in skipped_rows(contents):
        skipped[row["reason"]].append(row)
    trials = contents.tables.get("trials")
    page = _templates().get_template("page.html")
    text = page.render(
        title=folder.resolve().name,
        version=__version__,
        sides_note=SIDES_NOTE,
        contents=contents,
        groups=groups,
        rows=rows,
        rooms=rooms,
        verdicts=Counter(group.verdict for group in groups),
        mirrored=Counter(group.rows[0].mirrored for group in groups if group.rows),
        looks=[look for look in SCREEN_LOOKS if any(look in row.strip.shares for row in rows)],
        steps=STEPS,
        trial_count=0 if trials is None else len(trials),
        excluded_count=0 if trials is None else int(trials["exclude"].sum()),
        excluded_recordings=len({row.name for row in rows if row.excluded}),
        review_trials=_excluded_in_review(trials),
        plots=_plots(contents),
        exclusion_steps=exclusion_steps(contents),
        children_plot=children_plot(contents),
        skipped=dict(sorted(skipped.items(), key=lambda item: len(item[1]))),
        faces=any(row.face for row in rows),
        **_provenance(contents),
    )
    with atomic(out) as scratch:
        scratch.write_text(text, encoding="utf-8")
    return out


def _excluded_in_review(trials: pd.DataFrame | None) -> int:
    if trials is None or "flags" not in trials:
        return 0
    return sum(EXCLUDED_IN_REVIEW in text.split() for text in trials["flags"])


def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("lookwise.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"percent": percent, "duration": duration, "counted": counted}
    return templates


def _plots(contents: Contents) -> dict[str, str]:
    trials = contents.tables.get("trials")
    if trials is None and "timecourse" not in contents.tables:
        return {}  # without the time that Matplotlib takes to load
    from lookwise.report.plots import as_address, time_course_figure, trials_figure

    figures = {}
    if trials is not None and "looking_ms" in trials and not trials["exclude"].all():
        figures["trials"] = trials_figure(trials[~trials["exclude"]])
    if "timecourse" in contents.tables:
        unit = "response" if contents.lookit else "recording"
        figures["timecourse"] = time_course_figure(contents.tables["timecourse"], unit)
        figures["timecourse"].set_size_inches(11, 3.2)
    return {name: as_address(figure) for name, figure in figures.items()}


def _provenance(contents: Contents) -> dict[str, Any]:
    """Gather what made the results, which may be another version than writes the page."""
    runs = [*contents.screens.values(), *contents.rooms.values()]
    coded = [run for run in contents.screens.values() if run.command == "screen"]
    return {
        "coded_count": len(coded),
        "imported_count": len(contents.screens) - len(coded),
        "labelled_count": sum(bool(run.human_frames) for run in coded),
        "own_model_count": sum("screen" in run.models for run in coded),
        "layouts": {run.settings.layout for run in coded},
        "versions": sorted({run.lookwise_version for run in runs}) or [__version__],
        "models": sorted({(name, sha[:12]) for run in runs for name, sha in run.models.items()}),
    }
