"""The paper's Figures 5 and 6."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import BoundaryNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lookwise.results.files import atomic
from lookwise.training.room.scores import Scored
from lookwise.vision.body_points import count_head_points

_ANGLE_BINS = 48
_DOUBT_BINS = 16


def draw_figure_5(name: str, sets: Mapping[str, Scored], path: Path) -> Path:
    """Plot predicted direction against doubt: each set's errors, then the last's head points."""
    figure = Figure(figsize=(4.6 * (len(sets) + 1), 4.6), layout="constrained")
    axes = figure.subplots(1, len(sets) + 1, subplot_kw={"projection": "polar"})
    for place, (title, scored) in enumerate(sets.items()):
        bins = _binned(scored)
        dots = _scatter(axes[place], bins, "error", cmap="viridis", vmin=0, vmax=90)
        figure.colorbar(dots, label="mean error (°)", shrink=0.7, extend="max")
        axes[place].set_title(f"{title}: error")
    steps = {"cmap": colormaps["plasma"].resampled(4), "norm": BoundaryNorm(np.arange(1.5, 6), 4)}
    dots = _scatter(axes[-1], bins, "points", **steps)
    figure.colorbar(dots, label="mean number of head points", shrink=0.7, ticks=range(2, 6))
    axes[-1].set_title(f"{title}: head points")
    caption = f"{name}. Angle: predicted direction in the picture. Radius: {_doubt_name(scored)}."
    figure.suptitle(f"{caption} Larger dots hold more people.", parse_math=False)
    return _save(figure, path)


def draw_figure_6(scores: Mapping[str, Scored], path: Path) -> Path:
    """Plot the mean error of the predictions up to each doubt, and up to each share."""
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    by_doubt, by_share = figure.subplots(1, 2, sharey=True)
    lines = []
    for scored in scores.values():
        doubt, errors = scored.cumulative()
        shown = slice(len(doubt) // 50, None)  # the first few means are noise
        share = 100 * np.arange(1, len(doubt) + 1) / len(doubt)
        lines += by_share.plot(share[shown], errors[shown])
        if scored.uncertainty is None:
            by_doubt.plot(doubt[shown], errors[shown], color=lines[-1].get_color())
    by_doubt.set(xlabel="widest 90% cone kept (°)", ylabel="mean error of those kept (°)")
    by_share.set(xlabel="predictions kept, surest first (%)", xlim=(0, 100), ylim=(0, None))
    for label in by_share.legend(lines, list(scores)).get_texts():
        label.set_parse_math(False)
    for axis in (by_doubt, by_share):
        axis.grid(alpha=0.3)
    return _save(figure, path)


def _binned(scored: Scored) -> pd.DataFrame:
    rows = scored.ranked
    x, y = scored.gaze.direction[rows].T
    doubt = scored.doubt[rows]
    angle_step, doubt_step = 2 * np.pi / _ANGLE_BINS, np.ptp(doubt) / _DOUBT_BINS
    people = pd.DataFrame(
        {
            "angle": np.round(np.arctan2(-y, x) / angle_step) % _ANGLE_BINS * angle_step,
            "doubt": np.round(doubt / doubt_step) * doubt_step,
            "error": scored.errors_deg[rows],
            "points": count_head_points(scored.labels.keypoints[rows]),
        }
    )
    groups = people.groupby(["angle", "doubt"], as_index=False)
    return groups.agg(error=("error", "mean"), points=("points", "mean"), count=("error", "size"))


def _scatter(axis: Any, bins: pd.DataFrame, colour: str, **style: Any) -> Any:
    area = 8 + 60 * np.sqrt(bins["count"] / bins["count"].max())
    axis.set_thetagrids([0, 90, 180, 270], ["right", "up", "left", "down"])
    axis.yaxis.set_major_locator(MaxNLocator(4))
    axis.set_rlabel_position(67)
    axis.grid(alpha=0.3)
    return axis.scatter(bins["angle"], bins["doubt"], area, bins[colour], linewidths=0, **style)


def _doubt_name(scored: Scored) -> str:
    return "90% cone (°)" if scored.uncertainty is None else "uncertainty"


def _save(figure: Figure, path: Path) -> Path:
    with atomic(path) as scratch:
        figure.savefig(scratch, format="png", dpi=110)
    return path
