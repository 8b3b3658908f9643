"""`lookwise report`: one self-contained HTML page for a result folder."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from lookwise.codes.timeline import SIDES_NOTE
from lookwise.errors import InputError, UsageError
from lookwise.measures.agreement import in_order
from lookwise.report.children import children_plot, exclusion_steps
from lookwise.report.contents import Contents, read_contents
from lookwise.report.methods import methods
from lookwise.report.rooms import room_rows
from lookwise.report.screens import Group, Row, screen_groups, skipped_rows
from lookwise.report.timelines import COLOURS, STEPS
from lookwise.report.wording import counted, duration, in_a_row, percent
from lookwise.results.files import atomic
from lookwise.results.studies import REPORT
from lookwise.version import __version__

_LOOK_COLOURS = {
    "left": COLOURS[0],
    "right": COLOURS[1],
    "center": COLOURS[2],
    "on": COLOURS[2],
    "away": COLOURS[3],
    "missing": "#d3d8de",
}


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
        mirrored=Counter(group.mirrored for group in groups),
        looks=_look_colours(rows),
        steps=STEPS,
        trial_count=0 if trials is None else len(trials),
        excluded_count=0 if trials is None else int(trials["exclude"].sum()),
        excluded_recordings=len({row.name for row in rows if row.excluded}),
        plots=_plots(contents),
        exclusion_steps=exclusion_steps(contents),
        children_plot=children_plot(contents),
        skipped=dict(sorted(skipped.items(), key=lambda item: len(item[1]))),
        faces=any(row.face for row in rows),
        **_provenance(contents, groups),
    )
    with atomic(out) as scratch:
        scratch.write_text(text, encoding="utf-8")
    return out


def _look_colours(rows: Sequence[Row]) -> dict[str, str]:
    """Give each look that is shown its colour. Named areas take those that are left."""
    shown = in_order(look for row in rows for look in row.strip.shares)
    free = cycle(colour for colour in COLOURS if colour not in map(_LOOK_COLOURS.get, shown))
    return {look: _LOOK_COLOURS.get(look) or next(free) for look in shown}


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


def _provenance(contents: Contents, groups: Sequence[Group]) -> dict[str, Any]:
    """Gather what made the results, which may be another version than writes the page."""
    runs = [*contents.screens.values(), *contents.rooms.values()]
    versions = sorted({run.lookwise_version for run in runs}) or [__version__]
    lookwise = f"lookwise {in_a_row(versions)}"
    return {
        "lookwise": lookwise,
        "methods": methods(contents, groups, lookwise),
        "coded_count": sum(run.command == "screen" for run in runs),
        "models": sorted({(name, sha[:12]) for run in runs for name, sha in run.models.items()}),
    }
