"""Why a trial was excluded, in words."""

from collections.abc import Mapping
from typing import Any

from lookwise.measures.settings import MeasureSettings
from lookwise.measures.trials import EXCLUDE_REASON, EXCLUDED_IN_REVIEW, REVIEW_REASON

Trial = Mapping[Any, Any]

# What lookwise itself writes into `exclude_reason`: Lookit's come first, and `measure`'s last.
_OF_LOOKIT = {
    "paused": "paused",
    "left_fullscreen": "out of full screen",
    "time_uncertain": "of uncertain timing",
    "audio_failed": "their sound failed to play",
}
_OF_MEASURE = {
    "same_video_as_another": "of a video that was there twice",
    EXCLUDED_IN_REVIEW: "excluded in review",
}


def stated_reasons(trial: Trial, *, lookit: bool) -> list[str]:
    """Give the reasons in a trial's `exclude_reason`. The lab's own words stay one reason."""
    words, reasons = str(trial.get(EXCLUDE_REASON, "")).split(), []
    while lookit and words and words[0] in _OF_LOOKIT:
        reasons.append(_OF_LOOKIT[words.pop(0)])
    for flag in [word for word in words if word in _OF_MEASURE]:
        typed = trial.get(REVIEW_REASON) if flag == EXCLUDED_IN_REVIEW else None
        reasons.append(f"{_OF_MEASURE[flag]} as “{typed}”" if typed else _OF_MEASURE[flag])
    own = " ".join(word for word in words if word not in _OF_MEASURE)
    return reasons if own in ("", "NA") else [*reasons, f"excluded by the lab as “{own}”"]


def measured_flags(trial: Trial) -> list[str]:
    """Give a trial's `flags` without its stated reasons, which they begin with."""
    stated = " ".join(str(trial.get(EXCLUDE_REASON, "")).split())
    return " ".join(str(trial.get("flags", "")).split()).removeprefix(stated).split()


def first_reason(trial: Trial, settings: MeasureSettings, *, lookit: bool) -> str:
    """Give the reason that an excluded trial is counted under."""
    measured = {
        "no_video": "without their video",
        "low_coverage": f"with under {settings.min_coverage:.0%} of their time or window coded",
        "too_little_looking": f"with under {settings.min_looking_ms:g} ms of looking",
    }
    flags = measured_flags(trial)
    reasons = [reason for flag, reason in measured.items() if flag in flags]
    return [*stated_reasons(trial, lookit=lookit), *reasons, "excluded for no stated reason"][0]
