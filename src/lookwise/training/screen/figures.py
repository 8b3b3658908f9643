"""The Lookit paper's Figures 1, 3 and 4, with our coder beside them."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lookwise.report.plots import save_figure
from lookwise.training.screen.experiments import SPREAD, WHOLE
from lookwise.training.screen.protocols import RANDOM, SEEN, START, TIME, UNSEEN

_MOST_NAMES = 40
_CAPTIONS = {
    WHOLE: "",
    SPREAD: " on 4%",
    RANDOM: ": random split",
    TIME: ": split by time",
    SEEN: ": trained on this video",
    UNSEEN: ": unseen child",
}


def draw_figures(table: pd.DataFrame, out: Path) -> list[Path]:
    """Draw each figure that the table of videos has rows for, and remove any older one."""
    plans = {
        "whole_videos": (_by_video, [WHOLE, SPREAD], "With no labels, or a few"),
        "within_video": (_by_video, [RANDOM, TIME], "Trained on 85% of the same video"),
        "unseen_children": (_by_video, [SEEN, UNSEEN], "Trained on several videos"),
        "first_part": (_by_percent, [START], "Mean, lowest and highest over videos"),
    }
    drawn = []
    for stem, (draw, protocols, title) in plans.items():
        rows, path = table[table["protocol"].isin(protocols)], out / f"{stem}.png"
        path.unlink(missing_ok=True)
        if len(rows):
            figure = Figure(figsize=(9, 5.5), layout="constrained")
            axes = figure.subplots()
            draw(axes, rows)
            axes.set(title=title, ylabel="accuracy", ylim=(0, 1.05))
            axes.spines[["top", "right"]].set_visible(False)
            figure.legend(loc="outside lower center", ncols=2, frameon=False)
            save_figure(figure, path)
            drawn.append(path)
    return drawn


def _by_video(axes: Axes, rows: pd.DataFrame) -> None:
    names = sorted(set(rows["recording"]))
    series = rows.groupby(rows["method"] + rows["protocol"].map(_CAPTIONS), sort=False)
    width = 0.8 / len(series)
    for place, (label, own) in enumerate(series):
        heights = own.set_index("recording")["accuracy"].reindex(names)
        axes.bar(np.arange(len(names)) - 0.4 + (place + 0.5) * width, heights, width, label=label)
    shown = [name[-20:] for name in names] if len(names) <= _MOST_NAMES else []
    axes.set_xticks(range(len(shown)), shown, rotation=30, ha="right", parse_math=False)
    axes.set_xlabel("video")


def _by_percent(axes: Axes, rows: pd.DataFrame) -> None:
    methods = rows.groupby("method", sort=False)
    for place, (method, own) in enumerate(methods):
        figures = own.groupby("percent")["accuracy"].agg(["mean", "min", "max"])
        percents = figures.index.to_numpy(float) + place - (len(methods) - 1) / 2
        mean, lowest, highest = figures.to_numpy().T
        reach = np.abs([mean - lowest, highest - mean])
        axes.errorbar(percents, mean, reach, fmt="o-", capsize=3, label=method)
        for percent, value in zip(percents, mean, strict=True) if len(methods) == 1 else ():
            axes.annotate(f"{value:.2f}", (percent, value), (5, 5), textcoords="offset points")
    default = rows.groupby("percent")["default_accuracy"].mean()
    axes.plot(default.index.to_numpy(float), default, "k_--", label="default, with no labels")
    axes.set(xlabel="the first part of the video that is trained on (%)", xlim=(0, 100))
