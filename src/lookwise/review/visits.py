"""The list: recordings gathered into visits, those that need a person most first."""

from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from lookwise.errors import InputError
from lookwise.report.contents import read_result_table
from lookwise.report.screens import response_doubts, response_title
from lookwise.review.catalog import Catalog

_GOAL = 0.2
"""The share of a recording that is worth checking. All of a `poor` one is."""

_WORST_FIRST = {"poor": 0, "check": 1, "": 2, "good": 3}
Row = dict[str, Any]


def list_visits(catalog: Catalog) -> list[Row]:
    """Give each visit with its `clips`, in the order in which they were recorded."""
    clips = defaultdict(list)
    for row in catalog.rows():
        goal = 1.0 if row["verdict"] == "poor" else _GOAL
        is_done = bool(row["excluded"]) or row["checked"] >= goal
        clips[row["visit"]].append(row | {"goal": goal, "done": is_done})
    visits = [_visit(catalog, sorted(own, key=lambda row: row["place"])) for own in clips.values()]
    return sorted(visits, key=lambda visit: (_WORST_FIRST[visit["verdict"]], visit["sureness"]))


def _visit(catalog: Catalog, clips: list[Row]) -> Row:
    first, verdicts = clips[0], [clip["verdict"] for clip in clips]
    label, reasons = first["label"], [reason for clip in clips for reason in clip["reasons"]]
    if len(clips) > 1:
        label = first["name"].rpartition("/")[0] or catalog.folder.name
    if "/" in first["name"]:
        folder = catalog.results[first["name"]].folder
        # A response's verdict is the one in its table, which the report shows too.
        if response := _responses(folder.with_name("responses.csv")).get(folder.name):
            label, reasons = response_title(response), reasons + response_doubts(response)
            verdicts += ["check"] if response_doubts(response) else []
    due = sum(clip["goal"] * max(clip["frames"], 1) for clip in clips)
    reached = sum(
        (clip["goal"] if clip["done"] else clip["checked"]) * max(clip["frames"], 1)
        for clip in clips
    )
    sureness = min(clip["sureness"] for clip in clips)
    return {
        "label": label,
        "clips": clips,
        "verdict": min((one for one in verdicts if one), key=_WORST_FIRST.__getitem__, default=""),
        "why": "; ".join(dict.fromkeys(reasons)) or _sureness(sureness),
        "sureness": sureness,
        "progress": reached / due,
        "done": all(clip["done"] for clip in clips),
        "excluded": first["excluded"] if all(clip["excluded"] for clip in clips) else "",
        "coders": sorted({coder for clip in clips for coder in clip["coders"]}),
    }


def _sureness(share: float) -> str:
    return f"no fault found; the machine is {share:.0%} sure" if share else ""


def _responses(table: Path) -> dict[str, Row]:
    with suppress(OSError, InputError):
        return _read_responses(table, table.stat().st_mtime_ns)
    return {}


@lru_cache(8)
def _read_responses(table: Path, _stamp: int) -> dict[str, Row]:
    rows: list[Any] = read_result_table(table, ["response"]).to_dict("records")
    return {row["response"]: row for row in rows}
