"""The methods text. Each sentence is made from what this study's own files say."""

from collections import Counter
from collections.abc import Iterator, Sequence

import pandas as pd

from lookwise.errors import InputError
from lookwise.measures.settings import LISTENING_WINDOW_MS, Habituation, MeasureSettings
from lookwise.report.blind import blind_scores
from lookwise.report.contents import Contents
from lookwise.report.reasons import first_reason
from lookwise.report.screens import Group
from lookwise.report.wording import counted, in_a_row
from lookwise.results.edits import coder_key
from lookwise.results.marked_trials import TRIAL_SOURCE
from lookwise.results.records import Run

_CLASSES = {
    "sides": "left, right or away (the participant's left and right)",
    "three": "left, centre, right or away (the participant's left and right)",
    "single": "on the screen or away",
    "areas": "one of the named areas of the screen, or away",
}
_ZEROS = {"onset": "the trial's onset", "word": "the word's onset", "end": "the trial's end"}
_BASELINES = {
    "first": "the first",
    "peak": "the highest consecutive",
    "max": "the longest",
    "last": "the previously tested",
    "threshold": "the first above the threshold of",
}


def methods(contents: Contents, groups: Sequence[Group], lookwise: str) -> dict[str, str]:
    """Give each paragraph by its heading. `lookwise` is the program's name and version."""
    paragraphs = {
        "Coding": _coding(contents, groups, lookwise),
        "Rooms": _rooms(list(contents.rooms.values()), lookwise),
        "Checking": _checking(list(contents.screens.values()), "frames"),
        "Reliability": _reliability(contents),
        "Measures": _measures(contents, lookwise),
        "Exclusions": _exclusions(contents),
    }
    return {name: text for name, parts in paragraphs.items() if (text := " ".join(parts))}


def _coding(contents: Contents, groups: Sequence[Group], lookwise: str) -> Iterator[str]:
    coded = [run for run in contents.screens.values() if run.command == "screen"]
    if imported := len(contents.screens) - len(coded):
        whose = f"The codes of {counted(imported, 'recording')} came from another tool or coder"
        yield f"{whose}, and were processed with {lookwise}."
    if not coded:
        return
    layouts = sorted({run.settings.layout or "sides" for run in coded})
    classes = ", or as ".join(_CLASSES.get(layout, layout) for layout in layouts)
    yield (
        f"Looking in {counted(len(coded), 'recording')} was coded automatically, frame by frame, "
        f"with {lookwise}. Faces and eyes were located with Google's MediaPipe networks, and each "
        f"frame's gaze was classed as {classes}, at the frame's own time stamp. Time that could "
        "not be coded was treated as missing in the measures, and never as looking away."
    )
    if own := sum("screen" in run.models for run in coded):
        yield f"A model trained on the researchers' own data coded {counted(own, 'recording')}."
    mirrored = sum(group.mirrored == "yes" for group in groups)
    if contents.lookit:
        yield (
            "Trials were timed by Lookit's event data. Consent clips, previews and withdrawn "
            "responses were not coded. The videos of each response shared one calibration. A "
            "response was treated as mirrored only on the researcher's word, or where the child "
            f"clearly followed calibration targets in reverse ({mirrored} of {len(groups)})."
        )
    else:
        yield f"The picture was treated as mirrored in {mirrored or 'none'} of the recordings."


def _rooms(runs: Sequence[Run], lookwise: str) -> Iterator[str]:
    own = [run for run in runs if run.command == "room"]
    if own:
        yield (
            f"In {counted(len(own), 'room recording')}, each person's gaze direction was estimated "
            f"with {lookwise}, from body keypoints and, where there was video, from the head's "
            "picture. The likeliest target was taken from that direction, its uncertainty, and "
            "each target's place and extent. Neither directions nor targets have been measured "
            "against the truth in these rooms."
        )
    if merged := len(runs) - len(own):
        yield f"Several cameras' looks were merged into {counted(merged, 'timeline')}."
    yield from _checking(own, "people's time in view")


def _checking(runs: Sequence[Run], unit: str) -> Iterator[str]:
    kept = [run for run in runs if not run.human.excluded]
    frames = [max(run.input.frames, 1) for run in kept]
    shares = [
        run.human.checked or run.human_frames / count
        for run, count in zip(kept, frames, strict=True)
    ]
    if any(shares):
        whole = sum(share * count for share, count in zip(shares, frames, strict=True)) / sum(
            frames
        )
        where = f"{sum(map(bool, shares))} of {counted(len(kept), 'recording')}"
        spread = f"; {min(shares):.0%} to {max(shares):.0%} of each" if len(kept) > 1 else ""
        yield f"People checked, corrected or coded {whole:.1%} of the {unit} (in {where}{spread})."
        if coders := {coder_key(coder) for run in kept for coder in run.human.coders}:
            who = counted(len(coders), "coder")
            yield f"In review, {who} did so with the automatic codes in view."
    elif kept:
        yield "No automatic code was checked or corrected by a person."
    if reasons := Counter(run.human.excluded for run in runs if run.human.excluded):
        why = in_a_row([f"“{reason}” ({count})" for reason, count in reasons.most_common()])
        yield f"A human excluded {counted(reasons.total(), 'recording')} in review, as {why}."


def _reliability(contents: Contents) -> Iterator[str]:
    try:
        scores = blind_scores(
            {result.name: result for result in (*contents.screens, *contents.rooms)}
        )
    except InputError as error:
        return contents.leave_out(error)
    yield from (score.sentence for score in scores)


def _measures(contents: Contents, lookwise: str) -> Iterator[str]:
    trials, settings = contents.tables.get("trials"), contents.measure_settings
    if trials is None or settings is None:
        return
    if not contents.screens:
        yield f"Trials were measured with {lookwise}."
    if set(trials["trial"]) == {"all"}:
        yield "Each recording was measured whole, as one trial."
    if by_hand := int(_column(trials, TRIAL_SOURCE).eq("human").sum()):
        yield f"A person set or confirmed the times of {counted(by_hand, 'trial')}."
    limits = " or ".join(f"{ms:g}" for ms in settings.look_away_ms)
    text = f"Under the look-away rules, looking time ended at a look away of {limits} ms"
    if settings.min_looking_ms:
        text += f" that came after at least {settings.min_looking_ms:g} ms of looking"
    if settings.max_trial_ms:
        text += f", or {settings.max_trial_ms:g} ms into the trial"
    yield f"{text}."
    yield from _windows(trials, settings)
    if settings.habituation:
        yield _habituation(settings.habituation)
    lags = pd.to_numeric(_column(trials, "measured_lag_ms"), errors="coerce").dropna()
    if len(lags):
        yield (
            f"The stimulus lag was measured from the sound in {counted(len(lags), 'trial')} "
            f"({lags.min():.0f} to {lags.max():.0f} ms), and each trial's is in the tables."
        )
    else:
        yield f"A stimulus lag of {settings.stimulus_lag_ms:g} ms was applied."


def _windows(trials: pd.DataFrame, settings: MeasureSettings) -> Iterator[str]:
    has_word = _column(trials, "word_onset_ms") != ""

    def stretch(ends: tuple[float, float] | None, zero: str | None) -> str:
        def of(zero: str) -> str:
            if ends is None and zero == "onset":
                return "over the whole trial"
            start, end = ends or LISTENING_WINDOW_MS
            return f"from {start:g} to {end:g} ms relative to {_ZEROS[zero]}"

        if zero or has_word.nunique() == 1:
            return of(zero or ("word" if has_word.any() else "onset"))
        return f"{of('word')}, and in trials without a word {of('onset')}"

    proportions = trials[[name for name in trials.columns if name.startswith("proportion_")]]
    if proportions.replace("", None).notna().any(axis=None):
        where = stretch(settings.window_ms, settings.window_from)
        yield f"Proportions of looking were taken {where}."
    for window in settings.named_windows:
        where = stretch((window.start_ms, window.end_ms), window.zero or settings.window_from)
        yield f"The window “{window.name}” ran {where}."
    if (_column(trials, "reaction_time_ms") != "").any():
        yield (
            "Reaction times of shifts from the distractor to the target counted from "
            "{:g} to {:g} ms after the word's onset.".format(*settings.reaction_window_ms)
        )


def _habituation(rule: Habituation) -> str:
    limit = f"{rule.threshold_ms or 0:g} ms"
    if rule.baseline != "absolute":
        which = _BASELINES[rule.baseline].replace("the threshold of", f"{limit} among runs of")
        limit = f"{rule.ratio:.0%} of that in {which} {rule.trials}"
    return (
        f"Habituation was reached when looking in {counted(rule.trials, 'consecutive trial')} "
        f"({rule.window} window) summed to less than {limit}, within {rule.most_trials} trials."
    )


def _exclusions(contents: Contents) -> Iterator[str]:
    trials, settings = contents.tables.get("trials"), contents.measure_settings
    if trials is None or settings is None:
        return
    excluded = trials[trials["exclude"]].to_dict("records")
    reasons = Counter(first_reason(trial, settings, lookit=contents.lookit) for trial in excluded)
    total = counted(len(trials), "trial")
    if reasons:
        why = "; ".join(f"{reason} ({count})" for reason, count in reasons.most_common())
        verb = "was" if len(excluded) == 1 else "were"
        yield f"Of {total}, {len(excluded)} {verb} excluded, each under its first reason: {why}."
    else:
        yield f"Of {total}, none was excluded."
    yield f"A trial needed at least {settings.min_coverage:.0%} of its time and its window coded."
    yield from _excluded_children(contents, settings)


def _excluded_children(contents: Contents, settings: MeasureSettings) -> Iterator[str]:
    """A study of 0.2.0 has no table of children, and flags its responses or recordings."""
    names = [name for name in ("children", "responses", "recordings") if name in contents.tables]
    if not names:
        return
    rows = contents.tables[names[0]]
    flags = _column(rows, "flags").str.split()
    keys = [name for name in ("child", "visit", "person", "response", "recording") if name in rows]
    biased = rows[["side_bias" in own for own in flags]]
    if len(biased):
        visits = counted(len(biased.drop_duplicates(keys or None)), "visit")
        bias = f"side bias, with over {settings.side_bias:.0%} of looking to one side"
        yield f"Excluded for {bias}: {visits}."
    if few := sum("too_few_trials" in own for own in flags):
        yield (
            f"A child needed {counted(settings.min_trials, 'kept trial')} in a condition, which "
            f"excluded {few} of {len(rows)} pairs of child and condition."
        )


def _column(table: pd.DataFrame, name: str) -> "pd.Series[str]":
    return table.get(name, pd.Series("", table.index))
