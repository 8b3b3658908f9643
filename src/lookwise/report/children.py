"""The report's part on children: who and what was left out at each step, and a plot of each."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lookwise.measures.children import children_of
from lookwise.measures.settings import MeasureSettings
from lookwise.report.contents import Contents
from lookwise.report.reasons import first_reason

_MOST_CONDITIONS = 12
_MOST_PANELS = 4
_LEFT_OUT, _KEPT = "#999999", "#0072b2"


@dataclass(frozen=True)
class Step:
    """One step from the data to the analysis."""

    unit: str
    kept: int
    left_out: dict[str, list[str]]
    """By reason: whose each thing is that was left out. It counts under its first reason alone."""

    @property
    def total(self) -> int:
        return self.kept + sum(map(len, self.left_out.values()))


def exclusion_steps(contents: Contents) -> list[Step]:
    """Count the responses or recordings, the trials, and then the children in each condition."""
    tables = contents.tables
    if "children" not in tables or "trials" not in tables:
        return []
    trials, children = tables["trials"], tables["children"]
    if contents.lookit:
        coded = set(tables["responses"]["response"]) if "responses" in tables else set()
        skips = tables.get("skipped", pd.DataFrame(columns=["response", "reason"]))
        skips = skips[~skips["response"].isin([*coded, ""])].drop_duplicates("response")
        causes = (reason.partition(":")[0] for reason in skips["reason"])
        first = _step("responses", len(coded), zip(causes, skips["response"], strict=True))
    else:
        count = trials["recording"].nunique() if "recording" in trials else 0
        failures = (("could not be measured", failure) for failure in contents.failures)
        first = _step("recordings", count, failures)
    excluded = trials[trials["exclude"]]
    settings, rows = contents.measure_settings or MeasureSettings(), excluded.to_dict("records")
    reasons = (first_reason(trial, settings, lookit=contents.lookit) for trial in rows)
    flagged = children[children["flags"] != ""]
    who = (flagged["child"] + ", " + flagged["condition"]).str.removesuffix(", ")
    return [
        first,
        _step(
            "trials", len(trials) - len(excluded), zip(reasons, children_of(excluded), strict=True)
        ),
        _step(
            "children in a condition",
            len(children) - len(flagged),
            zip(flagged["flags"].str.split().str[0], who, strict=True),
        ),
    ]


def _step(unit: str, kept: int, left_out: Iterable[tuple[str, str]]) -> Step:
    by_reason = defaultdict(list)
    for reason, whose in left_out:
        by_reason[reason].append(whose)
    return Step(unit, kept, dict(sorted(by_reason.items(), key=lambda item: -len(item[1]))))


def children_plot(contents: Contents) -> str | None:
    """Draw each visit as a line across its conditions. Give the picture's address for a page."""
    children = contents.tables.get("children")
    if children is None or children["condition"].nunique() > _MOST_CONDITIONS:
        return None
    if not (measures := _measures(children)):
        return None
    from matplotlib.figure import Figure

    from lookwise.report.plots import as_address, plain

    places, conditions = pd.factorize(children["condition"], sort=True)
    keys = [name for name in ("child", "visit", "person") if name in children]
    visits, is_kept = children.groupby(keys).ngroup().to_numpy(), children["flags"] == ""
    beside = np.random.default_rng(0).uniform(-0.12, 0.12, visits.max() + 1)
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    panels = figure.subplots(1, len(measures), squeeze=False)[0]
    for axes, (title, values) in zip(panels, measures.items(), strict=True):
        grid = np.full((len(conditions), len(beside)), np.nan)
        grid[places, visits] = values.where(is_kept)
        across = np.arange(len(conditions))
        axes.plot(across[:, None] + beside, grid, "o-", color=_KEPT, alpha=0.45, ms=4, lw=0.8)
        axes.plot((places + beside[visits])[~is_kept], values[~is_kept], "x", color=_LEFT_OUT, ms=5)
        means = pd.DataFrame(grid.T)
        axes.errorbar(across + 0.25, means.mean(), means.sem(), fmt="D", color="black", ms=5)
        axes.set_xticks(across, [plain(name or "all trials") for name in conditions])
        axes.set(title=plain(title), xlim=(-0.5, len(conditions) - 0.5))
        if title.startswith("proportion"):
            axes.set_ylim(-0.03, 1.03)
            axes.axhline(0.5, color=_LEFT_OUT, linestyle=":")
        else:
            axes.set_ylim(bottom=0)
        axes.spines[["top", "right"]].set_visible(False)
    return as_address(figure)


def _measures(children: pd.DataFrame) -> dict[str, "pd.Series[float]"]:
    """Give the means worth a panel: looking at the target if there is one, and else at all."""
    means = {
        name.removeprefix("mean_"): pd.to_numeric(children[name], errors="coerce")
        for name in children.columns
        if name.startswith("mean_")
    }
    known = [name for name, values in means.items() if np.isfinite(values).any()]
    wanted = [name for name in known if name.startswith(("proportion_target", "reaction_time"))]
    usual = ("looking_continuous_ms", "looking_total_ms", "proportion_right")
    wanted = wanted or [name for name in usual if name in known]
    return {name: means[name].where(np.isfinite(means[name])) for name in wanted[:_MOST_PANELS]}
