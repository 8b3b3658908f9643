"""Plots of measures and of agreement. They use no window, and no state of pyplot."""

import base64
import io
import textwrap
import threading
import unicodedata
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.text import Text

from lookwise.codes.timeline import SIDES, SIDES_NOTE
from lookwise.results.files import atomic

_INK, _ALARM, _FAINT = "#0072b2", "#d55e00", "#999999"
_MOST_CONDITIONS = 8
_MOST_LOOKS = 10
_MOST_TRIAL_KINDS = 24
_LINE, _MOST_LINES = 32, 6
# Matplotlib's own, and then those that the systems have for Chinese, Japanese and Korean.
_FONTS = (
    *("DejaVu Sans", "Noto Sans CJK JP", "Hiragino Sans", "Arial Unicode MS", "Yu Gothic"),
    *("Microsoft YaHei", "Malgun Gothic"),
)
_drawing = threading.Lock()  # Matplotlib's settings are the whole process's


def save_figure(figure: Figure, path: Path) -> None:
    with atomic(path) as scratch:
        _draw(figure, scratch, path.suffix[1:].lower())


def as_address(figure: Figure) -> str:
    """Give a figure for a page. Its text stays text, so the browser finds a font for any script."""
    _draw(figure, svg := io.BytesIO(), "svg")
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"


def _draw(figure: Figure, target: Path | io.BytesIO, kind: str) -> None:
    installed = {font.name for font in fontManager.ttflist}
    for text in figure.findobj(Text):
        text.set_fontfamily([name for name in _FONTS if name in installed] + ["sans-serif"])
    style: Any = {"svg.fonttype": "none", "svg.hashsalt": "lookwise"}
    with _drawing, rc_context(style), warnings.catch_warnings():
        if kind == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(
            target, format=kind, dpi=130, metadata={"Date": None} if kind == "svg" else None
        )


def plain(text: object) -> str:
    """Give a user's name as a label, in lines. Matplotlib would read `$` as a formula's start."""
    name = "".join(letter if letter.isprintable() else " " for letter in str(text))
    is_wide = any(unicodedata.east_asian_width(letter) == "W" for letter in name)
    lines = textwrap.wrap(name, _LINE // 2 if is_wide else _LINE)
    if len(lines) > _MOST_LINES:  # names that begin alike differ at their ends
        lines = [*lines[: _MOST_LINES - 2], "…", lines[-1]]
    return "\n".join(lines).replace("$", r"\$")


def _bare(axes: Axes, **labels: str) -> None:
    axes.set(**labels)
    axes.spines[["top", "right"]].set_visible(False)


def time_course_figure(course: pd.DataFrame, unit: str = "recording") -> Figure:
    """Draw `timecourse.csv`: the mean over recordings, and its standard error, by condition."""
    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    names = course.get("condition", pd.Series("", course.index)).fillna("")
    if names.nunique() > _MOST_CONDITIONS:
        names = pd.Series("", course.index)
    lines, labels = [], []
    for name, rows in course.groupby(names):
        each = rows.groupby(["recording", "time_ms"])["proportion_target"].mean()
        mean, error = each.groupby("time_ms").mean(), each.groupby("time_ms").sem()
        (line,) = axes.plot(mean.index, mean)
        axes.fill_between(
            mean.index, mean - error, mean + error, color=line.get_color(), alpha=0.2, lw=0
        )
        lines.append(line)
        labels.append(plain(name or "no condition"))
    if names.any():
        figure.legend(lines, labels, loc="outside right upper", frameon=False)
    axes.axhline(0.5, color=_FAINT, linestyle=":")
    axes.axvline(0, color=_FAINT, linewidth=1)
    axes.set_ylim(-0.02, 1.02)
    count, lag = course["recording"].nunique(), course["stimulus_lag_ms"].iloc[0]
    _bare(
        axes,
        title=f"{count} {unit}s: mean and standard error" if count > 1 else f"1 {unit}",
        xlabel=f"ms from the word, or else the trial's onset (stimulus lag: {lag:g} ms)",
        ylabel="target / (target + distractor)",
    )
    return figure


def agreement_figure(
    confusion_ms: pd.DataFrame,
    recordings: pd.DataFrame,
    trials: pd.DataFrame,
    shift_lags_ms: "pd.Series[float]",
    figures: dict[str, float],
) -> Figure:
    """Draw the parts of an `Agreement`. Without trials there are no panels for them."""
    figure = Figure(figsize=(13, 8 if len(trials) else 4.3), layout="constrained")
    layout = "ccrrss" + ";.llpp." * bool(len(trials))
    panels = figure.subplot_mosaic(layout)
    if confusion_ms.columns.isin(SIDES).any():
        figure.supxlabel(SIDES_NOTE, fontsize=9, color="#555555")
    _confusion(panels["c"], confusion_ms)

    each = recordings.sort_values("agreement", ignore_index=True)
    colours = [_ALARM if opposite else _INK for opposite in each["opposite_sides"]]
    axes, places = panels["r"], np.arange(len(each)) + 1
    axes.scatter(places, each["agreement"], c=colours, s=22, label="agreement")
    axes.scatter(places, each["kappa"], edgecolors=colours, facecolors="none", s=22, label="kappa")
    axes.set(ylim=(min(0, each["kappa"].fillna(0).min()) - 0.03, 1.03), xticks=[])
    axes.legend(loc="lower right", frameon=False)
    _bare(
        axes,
        title=f"Agreement {_shown(figures['agreement'])}, kappa {_shown(figures['kappa'])}",
        xlabel="recordings, worst first" + " (orange: opposite sides)" * (_ALARM in colours),
    )

    frame = 1000 / 30  # bins of one frame, since most lags are whole frames
    panels["s"].hist(shift_lags_ms, bins=list((np.arange(-30, 32) - 0.5) * frame), color=_INK)
    _bare(panels["s"], title="Shifts that both have", xlabel="B later than A (ms)", ylabel="shifts")

    if len(trials):
        seconds = trials[["looking_a_ms", "looking_b_ms"]].astype(float) / 1000
        _scatter(panels["l"], seconds, f"Looking time (s), ICC {_shown(figures['icc_looking'])}")
        right = trials[["proportion_right_a", "proportion_right_b"]].astype(float)
        icc = _shown(figures["icc_proportion_right"])
        _scatter(panels["p"], right, f"Proportion right, ICC {icc}")
    return figure


def _shown(value: float) -> str:
    return f"{value:.3f}" if np.isfinite(value) else "not defined"


def _confusion(axes: Axes, confusion_ms: pd.DataFrame) -> None:
    shares = confusion_ms.div(confusion_ms.sum(axis=1), axis=0)
    most = confusion_ms.sum(axis=1).nlargest(_MOST_LOOKS).index
    shares = shares.loc[shares.index.isin(most)].dropna()
    if len(shares.columns) > _MOST_LOOKS + 1:
        shares = shares[[*shares.index, "missing"]]
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), share in np.ndenumerate(shares.to_numpy()):
        colour = "white" if share > 0.6 else "black"
        axes.text(column, row, f"{share:.0%}", ha="center", va="center", color=colour)
    slant = 45 * (len(shares.columns) > 5)
    axes.set_xticks(range(len(shares.columns)), map(plain, shares.columns), rotation=slant)
    axes.set_yticks(range(len(shares)), map(plain, shares.index))
    axes.set(title="Share of A's time", xlabel="B", ylabel="A")


def _scatter(axes: Axes, pairs: pd.DataFrame, title: str) -> None:
    axes.axline((0, 0), slope=1, color=_FAINT, linewidth=1)
    axes.scatter(pairs.iloc[:, 0], pairs.iloc[:, 1], s=12, alpha=0.5, color=_INK, linewidths=0)
    axes.set_aspect("equal", adjustable="datalim")
    _bare(axes, title=title, xlabel="A, in each trial", ylabel="B")


def trials_figure(trials: pd.DataFrame) -> Figure:
    """Draw each trial as a dot, and the mean over participants, for each kind of trial."""
    kinds = _trial_kinds(trials)
    names = list(kinds.unique())
    who = trials[[name for name in ("response", "person", "recording") if name in trials]]
    who = who[["response"]] if "response" in who else who
    measures = {"Looking time (s)": trials["looking_ms"] / 1000}
    for column, title in (
        ("proportion_right", "Right / (left + right)"),
        ("proportion_target", "Target / (target + distractor)"),
    ):
        if column in trials and trials[column].notna().any():
            measures[title] = trials[column]
    row_height = 0.2 + 0.17 * max(plain(name).count("\n") + 1 for name in names)
    figure = Figure(figsize=(11, 0.9 + row_height * max(len(names), 3)), layout="constrained")
    panels = figure.subplots(1, len(measures), sharey=True, squeeze=False)[0]
    places = kinds.map({name: place for place, name in enumerate(names)}).rename("place")
    jitter = np.random.default_rng(0).uniform(-0.22, 0.22, len(trials))
    opacity = float(np.clip(3 * (len(names) / len(trials)) ** 0.5, 0.08, 0.6))
    for axes, (title, values) in zip(panels, measures.items(), strict=True):
        axes.scatter(
            values, places + jitter, s=16, color=_INK, alpha=opacity, linewidths=0, rasterized=True
        )
        each = values.groupby([places, *(who[name] for name in who)]).mean().groupby("place")
        mean = each.mean()
        axes.errorbar(mean, mean.index, xerr=each.sem(), fmt="D", color="black", markersize=5)
        if axes is panels[0]:
            axes.set_xlim(left=0)
        else:
            axes.set_xlim(-0.03, 1.03)
            axes.axvline(0.5, color=_FAINT, linestyle=":")
        _bare(axes, xlabel=title)
    panels[0].set_yticks(range(len(names)), map(plain, names))
    panels[0].set(ylim=(len(names) - 0.5, -0.5), ylabel=str(kinds.name or ""))
    return figure


def _trial_kinds(trials: pd.DataFrame) -> "pd.Series[str]":
    """Give the first description that tells trials apart, in few enough kinds to be read."""
    columns = [name for name in ("condition", "stimulus", "name", "trial") if name in trials]
    for least in (2, 1):
        for column in columns:
            kinds = trials[column].replace("", f"no {column}")
            if least <= kinds.nunique() <= _MOST_TRIAL_KINDS:
                return kinds
    return pd.Series("all trials", trials.index)
