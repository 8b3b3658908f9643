"""The `agree` command."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lookwise.cli import reading
from lookwise.cli.common import finish, plain_errors, progress_bar
from lookwise.cli.groups import Chosen, with_groups
from lookwise.cli.measuring import trial_options
from lookwise.measures.settings import MeasureSettings

if TYPE_CHECKING:
    from lookwise.analysis.agree import Agreement


def _apart(option: str, side: str) -> Any:
    return typer.Option(
        f"--{option}-{side}",
        help=f"--{option} for {side.upper()} alone.",
        rich_help_panel="Reading A and B apart",
        show_default=False,
    )


@with_groups(of_trials=trial_options)
def agree(
    a: Annotated[Path, typer.Argument(metavar="A", help="The reference: a file or a folder.")],
    b: Annotated[Path, typer.Argument(metavar="B", help="What to check, matched to A by stem.")],
    *,
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")] = False,
    plot: Annotated[Path | None, typer.Option(help="Draw to this .png, .svg or .pdf.")] = None,
    trials: Annotated[
        Path | None, typer.Option(help="Trials for the ICCs, if the files mark none.")
    ] = None,
    shift_tolerance_ms: Annotated[
        float, typer.Option(help="Two shifts this close agree.", min=0)
    ] = 100,
    of_trials: Chosen,
    format: reading.FromOption = None,
    videos: reading.VideosOption = None,
    fps: reading.FpsOption = None,
    sides: reading.SidesOption = None,
    mirrored: reading.MirroredOption = None,
    names: reading.MapOption = None,
    tiers: reading.TierOption = None,
    observation: reading.ObservationOption = None,
    uncoded: reading.UncodedOption = None,
    format_a: Annotated[str | None, _apart("from", "a")] = None,
    format_b: Annotated[str | None, _apart("from", "b")] = None,
    videos_a: Annotated[Path | None, _apart("videos", "a")] = None,
    videos_b: Annotated[Path | None, _apart("videos", "b")] = None,
    fps_a: Annotated[float | None, _apart("fps", "a")] = None,
    fps_b: Annotated[float | None, _apart("fps", "b")] = None,
    sides_a: Annotated[reading.WhoseSides | None, _apart("sides", "a")] = None,
    sides_b: Annotated[reading.WhoseSides | None, _apart("sides", "b")] = None,
    names_a: Annotated[list[str] | None, _apart("map", "a")] = None,
    names_b: Annotated[list[str] | None, _apart("map", "b")] = None,
    tiers_a: Annotated[list[str] | None, _apart("tier", "a")] = None,
    tiers_b: Annotated[list[str] | None, _apart("tier", "b")] = None,
    observation_a: Annotated[str | None, _apart("observation", "a")] = None,
    observation_b: Annotated[str | None, _apart("observation", "b")] = None,
    uncoded_a: Annotated[str | None, _apart("uncoded", "a")] = None,
    uncoded_b: Annotated[str | None, _apart("uncoded", "b")] = None,
) -> None:
    """Measure how far B agrees with the reference A."""
    from lookwise.analysis.agree import agree as run

    both = (format, videos, fps, sides, mirrored, names, tiers, observation, uncoded)
    only_a = (format_a, videos_a, fps_a, sides_a, None, names_a, tiers_a, observation_a, uncoded_a)
    only_b = (format_b, videos_b, fps_b, sides_b, None, names_b, tiers_b, observation_b, uncoded_b)
    with plain_errors(), progress_bar() as progress:
        result = run(
            a,
            b,
            reading.read_options(*_either(only_a, both)),
            reading.read_options(*_either(only_b, both)),
            trials=trials,
            settings=MeasureSettings.from_options(of_trials()),
            shift_tolerance_ms=shift_tolerance_ms,
            plot=plot,
            progress=progress,
        )
    typer.echo(json.dumps(result.as_dict(), indent=2) if as_json else _summary(result))
    for warning in result.warnings:
        typer.echo(f"warning: {warning}", err=True)
    finish(0, result.failures, a)


def _either(own: tuple[Any, ...], shared: tuple[Any, ...]) -> list[Any]:
    return [other if value is None else value for value, other in zip(own, shared, strict=True)]


def _summary(result: "Agreement") -> str:
    from lookwise.codes.timeline import SIDES, SIDES_NOTE

    within = f"within {result.shift_tolerance_ms:g} ms"
    meanings = {
        "agreement": "B's missing counts as away",
        "coverage": "the share of A's time that B coded",
        "agreement_covered": "B's missing is left out",
        "shift_agreement": f"A's shifts that B has {within}",
        "shift_precision": f"B's shifts that A has {within}",
    }
    count, minutes = len(result.recordings), result.recordings["compared_ms"].sum() / 60_000
    lines = [f"{count} recording{'s' * (count != 1)}, {minutes:.1f} minutes compared."]
    has_sides = bool(result.confusion_ms.columns.isin(SIDES).any())
    for source, ways in result.read_as.items():
        said = dict.fromkeys(way if has_sides else way.partition(",")[0] for way in ways)
        lines.append(f"{source.upper()}: {'; '.join(said)}")
    lines += ["", f"{'':22}{'value':>6}  {'95% interval' * (count > 1)}".rstrip()]
    for name, value in result.figures.items():
        if name.startswith(("icc_", "difference_")):
            continue
        interval = result.intervals[name]
        shown = "-" if math.isnan(value) else f"{value:.3f}"
        between = f"{interval[0]:.3f} to {interval[1]:.3f}" if interval else ""
        lines.append(f"{name:22}{shown:>6}  {between:17}{meanings.get(name, '')}".rstrip())
    lines += _trial_lines(result)
    confusion = (result.confusion_ms / 1000).to_string(float_format="{:.1f}".format)
    lines += ["", "Seconds, with A in rows and B in columns:", confusion]
    return "\n".join(lines + [SIDES_NOTE] * has_sides)


def _trial_lines(result: "Agreement") -> list[str]:
    from lookwise.measures.agreement import TRIAL_MEASURES

    lines = []
    for name, unit in TRIAL_MEASURES.items():
        count = len(result.trials[[f"{name}_{side}{unit}" for side in "ab"]].dropna())
        icc, gap = result.figures[f"icc_{name}"], result.figures[f"difference_{name}{unit}"]
        interval = result.intervals[f"icc_{name}"]
        shown = "-" if math.isnan(icc) else f"{icc:.3f}"
        between = f"{interval[0]:.3f} to {interval[1]:.3f}" if interval else ""
        apart = f"{gap:.0f} ms" if unit else f"{gap:.3f}"
        if count:
            lines.append(f"{'icc_' + name:22}{shown:>6}  {between:17}{count} trials, {apart} apart")
    return lines or ["No trials, and so no ICCs."]
