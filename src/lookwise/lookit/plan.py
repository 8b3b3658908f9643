"""What will be coded of each response, and what will not."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from lookwise.formats.lookit_names import VideoName, protocol_name
from lookwise.lookit.design import Design
from lookwise.lookit.download import Member
from lookwise.lookit.frame_player import has_recorded, time_frames
from lookwise.lookit.jspsych import is_jspsych, time_trials
from lookwise.lookit.responses import Response
from lookwise.lookit.spans import (
    LATEST_MS,
    Span,
    consent_clips,
    stimuli,
    videos_named,
)

ABSENT = "video absent"
_NO_TRIAL = "coded, but no trial could be placed in it"
_TOO_LATE = f"its times are over {LATEST_MS // 3_600_000} hours into the video"


class Skip(NamedTuple):
    """A row of `skipped.csv`."""

    response: str
    item: str
    reason: str


@dataclass(frozen=True)
class Plan:
    """One response's videos, trials and calibration targets."""

    response: Response
    runner: str
    videos: dict[VideoName, Member]
    trials: list[tuple[Span, dict[str, Any]]]
    """Each with its descriptive columns."""
    targets: list[Span]
    skipped: list[Skip]

    @property
    def name(self) -> str:
        return self.response.uuid

    @property
    def path(self) -> Path:
        """The file by which a batch weighs this response."""
        return max((member.path for member in self.videos.values()), default=Path(self.name))


def plan_response(
    response: Response,
    files: Mapping[VideoName, Member],
    design: Design,
    frame_events: Mapping[str, tuple[str, str]] | None = None,
) -> Plan:
    """`files` are the response's videos that are at hand."""
    named = {
        video
        for frame in response.frames
        for video in videos_named(frame)
        if video.spans_frames or has_recorded(frame)
    }
    known = {video for video in named if video.response == response.uuid} | files.keys()
    consent = consent_clips(response, known)
    videos = sorted(known - consent, key=lambda video: (video.named_ms, video.stem))
    present = {video: files[video] for video in videos if video in files}
    timing = (
        time_trials(response, videos)
        if is_jspsych(response)
        else time_frames(response, videos, set(present), frame_events or {})
    )
    spans = [span for span in timing.spans if span.is_possible]
    untimed = timing.untimed + [(s.frame, _TOO_LATE) for s in timing.spans if not s.is_possible]
    left_out = [(video.stem, "consent clip") for video in consent & files.keys()]
    left_out += [(video.stem, ABSENT) for video in videos if video not in present]
    left_out += [(frame.id, why) for frame, why in untimed]
    if not videos:
        left_out.append(("", "no video of the study was recorded"))

    accounted = {span.video for span in spans}
    accounted |= {video for video in present for frame, _ in untimed if video.frame == frame.id}
    left_out += [(video.stem, _NO_TRIAL) for video in present.keys() - accounted]
    places = {frame.id: place for place, frame in enumerate(response.frames)}
    spans.sort(key=lambda span: places.get(span.frame.id, len(places)))

    trials: list[tuple[Span, dict[str, Any]]] = []
    targets = []
    showings: Counter[str] = Counter()
    for span in spans:
        fields = {} if span.place else design.fields_of(response, span)
        if place := span.place or fields.pop("calibration", ""):
            targets.append(replace(span, place=place))
            continue
        showings[first := span.frame.id.partition("-repeat-")[0]] += 1
        about = {
            "trial_number": len(trials) + 1,
            "name": protocol_name(span.frame.id),
            "showing": showings[first],
            "stimulus": " ".join(stimuli(span.frame)),
        }
        trials.append((span, fields | about))
    skipped = [Skip(response.uuid, *entry) for entry in sorted(set(left_out))]
    return Plan(response, timing.runner, present, trials, targets, skipped)
