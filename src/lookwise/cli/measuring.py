"""The options of every command that measures trials."""

from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from lookwise.errors import UsageError
from lookwise.measures.settings import MeasureSettings, Window

_TIME, _WINDOW, _FLAGS, _HABIT = "Looking time", "Windows and words", "Exclusion", "Habituation"
_WINDOW_FLAGS = ("--window-ms", "--window")
_DEFAULTS = MeasureSettings().as_options()

Number = float | None
Pair = tuple[float, float] | None
ExportOption = Annotated[
    list[str] | None, typer.Option(metavar="TOOL", help="eyetrackingr or peekbank.")
]


class MeasuringCommand(TyperCommand):
    """Typer cannot repeat an option of two values, so a further `--window-ms` is a named one."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        places = [place for place, word in enumerate(args) if word in _WINDOW_FLAGS]
        for place in reversed(places[1:]):
            args[place : place + 3] = ["--named-window", ",".join(args[place + 1 : place + 3])]
        return super().parse_args(ctx, args)


def _option(panel: str, name: str, help: str, metavar: str | None = None) -> Any:
    """The value is None unless it is typed, so that `lookit` can tell what to remember."""
    default = _DEFAULTS[name.replace("-", "_")]
    parts = default if isinstance(default, tuple) else [default]
    words = [part if isinstance(part, str) else f"{part:g}" for part in parts if part is not None]
    flags = _WINDOW_FLAGS if name == "window-ms" else (f"--{name}",)
    return typer.Option(
        *flags,
        help=help,
        metavar=metavar,
        rich_help_panel=panel,
        show_default=" ".join(words) or False,
    )


def trial_options(
    look_away_ms: Annotated[
        list[float] | None,
        _option(_TIME, "look-away-ms", "The look away that ends a trial. Repeat it to compare."),
    ] = None,
    min_looking_ms: Annotated[
        Number,
        _option(_TIME, "min-looking-ms", "Looks away count after this much. Less is excluded."),
    ] = None,
    max_trial_ms: Annotated[
        Number, _option(_TIME, "max-trial-ms", "Looking time stops here.")
    ] = None,
    window_ms: Annotated[
        Pair,
        _option(
            _WINDOW,
            "window-ms",
            "For proportions. Unless given, 300 1800 after a word, or else the whole trial.",
            "FROM TO",
        ),
    ] = None,
    window_from: Annotated[
        str | None, _option(_WINDOW, "window-from", "The windows' zero.", "onset|word|end")
    ] = None,
    named_window: Annotated[
        list[str] | None,
        _option(
            _WINDOW,
            "named-window",
            "A further window, as in baseline=-1000,0. Repeat it for more.",
            "NAME=FROM,TO[,ZERO]",
        ),
    ] = None,
    stimulus_lag_ms: Annotated[
        Number, _option(_WINDOW, "stimulus-lag-ms", "How late the stimuli came.")
    ] = None,
    max_shift_ms: Annotated[
        Number, _option(_WINDOW, "max-shift-ms", "The longest passage between pictures.")
    ] = None,
    reaction_window_ms: Annotated[
        Pair, _option(_WINDOW, "reaction-window-ms", "The reaction times that count.", "FROM TO")
    ] = None,
    min_coverage: Annotated[
        Number, _option(_FLAGS, "min-coverage", "The least coded share of a trial.")
    ] = None,
) -> dict[str, Any]:
    """Give the options that were typed, of those that decide each trial's measures."""
    typed = {name: value for name, value in locals().items() if value not in (None, [], ())}
    if look_away_ms:
        typed["look_away_ms"] = tuple(look_away_ms)
    if named_window:
        typed["named_window"] = tuple(map(_parse_window, named_window))
    return typed


def study_options(
    rate_hz: Annotated[
        Number, _option(_WINDOW, "rate-hz", "Of the time course and eyetrackingR's rows.")
    ] = None,
    side_bias: Annotated[
        Number, _option(_FLAGS, "side-bias", "The greatest share of looking on one side.")
    ] = None,
    min_trials: Annotated[
        int | None, _option(_FLAGS, "min-trials", "The fewest trials of a child in a condition.")
    ] = None,
    habituation: Annotated[
        str | None,
        _option(_HABIT, "habituation", "first, peak, max, last, threshold, absolute.", "BASELINE"),
    ] = None,
    habituation_trials: Annotated[
        int | None, _option(_HABIT, "habituation-trials", "The trials in a run.")
    ] = None,
    habituation_ratio: Annotated[
        Number, _option(_HABIT, "habituation-ratio", "The criterion's share of the baseline.")
    ] = None,
    habituation_max_trials: Annotated[
        int | None, _option(_HABIT, "habituation-max-trials", "The most trials that count.")
    ] = None,
    habituation_threshold_ms: Annotated[
        Number, _option(_HABIT, "habituation-threshold-ms", "For threshold and absolute.")
    ] = None,
    habituation_rule: Annotated[
        str | None,
        _option(
            _HABIT,
            "habituation-rule",
            "The look-away rule, or fixed for trials of fixed length.",
            "continuous|total|fixed",
        ),
    ] = None,
    habituation_window: Annotated[
        str | None,
        _option(_HABIT, "habituation-window", "Test every run, or whole blocks.", "moving|fixed"),
    ] = None,
) -> dict[str, Any]:
    """Give the options that were typed, of those that sum trials up."""
    return {name: value for name, value in locals().items() if value is not None}


def _parse_window(text: str) -> Window:
    name, _, times = text.rpartition("=")
    try:
        start, end, *zero = times.split(",", 2)
        name = name or f"{float(start):g}_{float(end):g}".replace("-", "minus").replace(".", "_")
        return Window(name, float(start), float(end), *zero)  # type: ignore[arg-type]
    except ValueError as error:
        example = "NAME=FROM,TO in ms, as in baseline=-1000,0"
        raise UsageError(f'--named-window takes {example}, and not "{text}".') from error
