"""The `measure` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lookwise.cli import reading
from lookwise.cli.common import OutOption, finish, plain_errors, progress_bar


def _in(panel: str, help: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=panel)


_TIME, _WINDOW, _FLAGS, _HABIT = "Looking time", "Windows and words", "Exclusion", "Habituation"

ExportOption = Annotated[
    list[str] | None, typer.Option(metavar="TOOL", help="eyetrackingr or peekbank.")
]
LookAwayOption = Annotated[
    list[float], _in(_TIME, "The look away that ends a trial. Repeat it to compare limits.")
]
MinLookingOption = Annotated[
    float, _in(_TIME, "Looks away count after this much looking. Less excludes the trial.")
]
MaxTrialOption = Annotated[float | None, _in(_TIME, "Looking time stops here.")]
WindowOption = Annotated[
    tuple[float, float] | None,
    _in(
        _WINDOW,
        "For proportions. Unless given, 300 1800 after a word, or else the whole trial.",
        "--window-ms",
        "--window",
        metavar="FROM TO",
    ),
]
WindowFromOption = Annotated[
    str | None, _in(_WINDOW, "The window's zero.", metavar="onset|word|end")
]
LagOption = Annotated[float, _in(_WINDOW, "How late the stimuli came.")]
MinCoverageOption = Annotated[float, _in(_FLAGS, "The least coded share of a trial.")]
HabituationOption = Annotated[
    str | None, _in(_HABIT, "first, peak, max, last or threshold.", metavar="BASELINE")
]


def measure(
    codes: Annotated[list[Path], typer.Argument(metavar="CODES...", help="Files or folders.")],
    out: OutOption,
    trials: Annotated[
        Path | None,
        typer.Option(
            help="A table of trials, or coding files that mark them.",
            show_default="each file's own trials, or all of it",
        ),
    ] = None,
    export: ExportOption = None,
    look_away_ms: LookAwayOption = [2000],  # noqa: B006 (never changed)
    min_looking_ms: MinLookingOption = 0,
    max_trial_ms: MaxTrialOption = None,
    window_ms: WindowOption = None,
    window_from: WindowFromOption = None,
    stimulus_lag_ms: LagOption = 0,
    reaction_window_ms: Annotated[
        tuple[float, float], _in(_WINDOW, "Reaction times that enter means.", metavar="FROM TO")
    ] = (300, 1800),
    max_shift_ms: Annotated[float, _in(_WINDOW, "The longest passage between pictures.")] = 500,
    rate_hz: Annotated[float, _in(_WINDOW, "Of the time course and eyetrackingR's rows.")] = 40,
    min_coverage: MinCoverageOption = 0.5,
    side_bias: Annotated[float, _in(_FLAGS, "The greatest share of looking on one side.")] = 0.9,
    habituation: HabituationOption = None,
    habituation_trials: Annotated[int, _in(_HABIT, "The trials in a run.")] = 3,
    habituation_ratio: Annotated[float, _in(_HABIT, "The criterion's share of baseline.")] = 0.5,
    habituation_max_trials: Annotated[int, _in(_HABIT, "The most trials that count.")] = 14,
    habituation_threshold_ms: Annotated[float | None, _in(_HABIT, "A fixed criterion.")] = None,
    habituation_rule: Annotated[
        str, _in(_HABIT, "Whose looking times.", metavar="continuous|total")
    ] = "continuous",
    format: reading.FromOption = None,
    videos: reading.VideosOption = None,
    fps: reading.FpsOption = None,
    sides: reading.SidesOption = None,
    mirrored: reading.MirroredOption = None,
    names: reading.MapOption = None,
    tiers: reading.TierOption = None,
    observation: reading.ObservationOption = None,
    uncoded: reading.UncodedOption = None,
) -> None:
    """Measure looking times, preferences, habituation and reaction times."""
    from lookwise.analysis.measure import measure as run
    from lookwise.codes.timeline import SIDES_NOTE
    from lookwise.measures.settings import Habituation, MeasureSettings

    words: tuple[Any, ...] = (habituation, habituation_rule, window_from)  # checked by the library
    baseline, rule, anchor = words
    with plain_errors(), progress_bar() as progress:
        criterion = Habituation(
            baseline or "first",
            habituation_trials,
            habituation_ratio,
            habituation_max_trials,
            habituation_threshold_ms,
            rule,
        )
        settings = MeasureSettings(
            look_away_ms=tuple(look_away_ms),
            min_looking_ms=min_looking_ms,
            max_trial_ms=max_trial_ms,
            window_ms=window_ms,
            window_from=anchor,
            stimulus_lag_ms=stimulus_lag_ms,
            reaction_window_ms=reaction_window_ms,
            max_shift_ms=max_shift_ms,
            min_coverage=min_coverage,
            side_bias=side_bias,
            rate_hz=rate_hz,
            habituation=criterion if baseline or criterion != Habituation() else None,
        )
        options = reading.read_options(
            format, videos, fps, sides, mirrored, names, tiers, observation, uncoded
        )
        result = run(
            codes,
            out,
            options,
            trials=trials,
            settings=settings,
            exports=export or (),
            progress=progress,
        )
    for warning in result.warnings:
        typer.echo(f"warning: {warning}", err=True)
    if result.trials.empty:
        return finish(0, result.failures, out)
    typer.echo(f"Read {'; '.join(result.recordings['read_as'].unique())}.")
    typer.echo(
        f"Trials: {len(result.trials)}. Marked for exclusion: {result.trials['exclude'].sum()}. "
        f"Stimulus lag: {stimulus_lag_ms:g} ms."
    )
    typer.echo(f"{SIDES_NOTE}\nWrote {', '.join(file.name for file in result.files)}.")
    return finish(result.recordings["recording"].nunique(), result.failures, out)
