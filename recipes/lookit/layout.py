"""A visit's response and video names, as each of Lookit's runners would write them."""

import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

STUDY = "5d1f0c52-7a0e-4c3b-9b57-0e6f3a1c2d48"
_FIRST_DAY_MS = 1_700_000_000_000
_DAY_MS = 86_400_000
_WARM_UP_MS = 2300  # a video is named before its recording starts
_UPLOAD_MS = 1800
_GAP_MS = 400
_JSPSYCH_LEAD_MS = -100


@dataclass(frozen=True)
class Step:
    """A trial or, with `places`, a calibration whose targets share its length."""

    name: str
    length_ms: int
    places: tuple[str, ...] = ()
    paused: bool = False
    """The parent pauses at its end, and the next step is its repeat."""
    pictures: tuple[str, ...] = ()
    """On the left and on the right, in a trial whose sound names one. That is then its `name`."""


@dataclass(frozen=True)
class Visit:
    day: int
    child: str
    runner: Literal["pipe", "recordrtc", "jspsych"]
    steps: tuple[Step, ...]
    session: bool = False
    """One recording for the whole study, in place of one for each step."""
    withdrawn: bool = False
    preview: bool = False

    @property
    def response(self) -> str:
        return str(uuid.uuid5(uuid.UUID(STUDY), str(self.day)))

    @property
    def start_ms(self) -> int:
        return _FIRST_DAY_MS + self.day * _DAY_MS

    def video(self, frame: str, named_ms: int) -> str:
        return f"videoStream_{STUDY}_{frame}_{self.response}_{self.start_ms + named_ms}_{self.day}"


@dataclass
class Take:
    """One video: each step in it, with its frame id and its onset in the video."""

    stem: str
    suffix: str
    length_ms: int = 0
    steps: list[tuple[str, Step, int]] = field(default_factory=list)

    @property
    def file(self) -> str:
        return self.stem + self.suffix


def lay_out(visit: Visit) -> tuple[dict[str, Any], list[Take]]:
    """Give the visit's entry of the responses JSON, and its videos, the consent clip first."""
    frames, takes = (_jspsych if visit.runner == "jspsych" else _frame_player)(visit)
    response = {
        "uuid": visit.response,
        "date_created": str(datetime.fromtimestamp(visit.start_ms / 1000, UTC)),
        "completed": True,
        "withdrawn": visit.withdrawn,
        "eligibility": ["Eligible"],
        "video_privacy": "private",
        "databrary": "no",
        "is_preview": visit.preview,
        "sequence": list(frames),
        "conditions": {},
    }
    entry = {
        "response": response,
        "consent": {"ruling": "accepted"},
        "study": {"uuid": STUDY},
        "participant": {"hashed_id": visit.child[::-1]},
        "child": {"hashed_id": visit.child, "age_rounded": "360"},
        "exp_data": list(frames.values()) if visit.runner == "jspsych" else frames,
    }
    return entry, takes


def _frame_player(visit: Visit) -> tuple[dict[str, Any], list[Take]]:
    suffix = ".mp4" if visit.runner == "pipe" else ".webm"
    consent = visit.video("0-video-consent", 0)
    takes = [Take(consent if visit.runner == "pipe" else f"consent-{consent}", suffix)]
    frames: dict[str, Any] = {
        "0-video-consent": {"frameType": "CONSENT", "videoId": takes[0].stem, "eventTimings": []}
    }
    now, zero, index, repeat = 30_000, 0, 0, False
    for step in visit.steps:
        index += not repeat
        frame = f"{index}-{step.name}" + "-repeat-1" * repeat
        if len(takes) == 1 or not visit.session:
            takes.append(Take(visit.video(frame + "-multiframe" * visit.session, now), suffix))
            now = zero = now + _WARM_UP_MS
        take, onset = takes[-1], now - zero + _GAP_MS
        take.steps.append((frame, step, onset))
        take.length_ms = onset + step.length_ms + 100
        kind = "exp-lookit-calibration" if step.places else "exp-lookit-video"
        kind = "exp-lookit-images-audio" if step.pictures else kind
        events = [
            {"eventType": f"{kind}:{name}", **more, **_clocks(visit, take, zero, onset + at)}
            for name, at, more in _events(step, visit.session)
        ]
        frames[frame] = {"frameType": "DEFAULT", "eventTimings": events}
        if step.pictures:
            frames[frame]["audioPlayed"] = f"https://example.org/mp3/find-{step.name}.mp3"
            frames[frame]["images"] = [
                {"id": side, "src": f"https://example.org/img/{name}.png", "position": side}
                for name, side in zip(step.pictures, ("left", "right"), strict=True)
            ]
        elif not step.places:
            frames[frame]["videoShown"] = f"https://example.org/stimuli/{step.name}.webm"
        if not visit.session:
            frames[frame] |= {"videoId": take.stem, "videoList": [take.stem]}
        now, repeat = zero + take.length_ms + _UPLOAD_MS * (not visit.session), step.paused
    frames[f"{index + 1}-exit-survey"] = {"frameType": "EXIT", "withdrawal": visit.withdrawn}
    return frames, takes


def _events(step: Step, session: bool) -> list[tuple[str, int, dict[str, str]]]:
    if step.pictures:
        return [
            ("displayImages", 0, {}),
            ("startAudio", 0, {}),
            ("trialComplete", step.length_ms, {}),
        ]
    starts = [
        ("startCalibration", n * step.length_ms // len(step.places), {"location": place})
        for n, place in enumerate(step.places)
    ]
    calibration_end = "nextFrame" if session else "stoppingCapture"
    end = "pauseStudy" if step.paused else calibration_end if starts else "trialCompleted"
    return [*(starts or [("videoStarted", 0, {})]), (end, step.length_ms, {})]


def _clocks(visit: Visit, take: Take, zero_ms: int, stream_ms: int) -> dict[str, Any]:
    wall = datetime.fromtimestamp((visit.start_ms + zero_ms + stream_ms) / 1000, UTC)
    keys = ("sessionVideoId", "sessionStreamTime") if visit.session else ("videoId", "streamTime")
    return {
        "timestamp": wall.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        keys[0]: take.stem,
        keys[1]: round(stream_ms / 1000, 1) if visit.runner == "pipe" else stream_ms,
    }


def _jspsych(visit: Visit) -> tuple[dict[str, Any], list[Take]]:
    frames: dict[str, Any] = {}
    takes = [Take(f"consent-{visit.video('0-consent-video', 0)}", ".webm")]

    def add(kind: str, end_ms: int, start_ms: int | None, **data: Any) -> str:
        frame = f"{len(frames)}-{kind}"
        recording = {
            "filename": takes[-1].file,
            "is_session_recording": visit.session and len(takes) > 1,
            "is_consent": len(takes) == 1,
            "stream_time": None if start_ms is None else {"trial_start_ms": start_ms},
            "start_time_source": "event",
        }
        about = {"trial_type": kind, "trial_index": len(frames), "time_elapsed": end_ms}
        frames[frame] = about | data | {"chs_recording": recording}
        return frame

    now = zero = 30_000
    add("consent-video", now, None)
    if visit.session:
        takes.append(Take(visit.video("1-start-record-plugin", now), ".webm"))
        now = zero = now + _WARM_UP_MS
        add("start-record-plugin", now, None)
    kind = "video-keyboard-response"
    for step in visit.steps:
        # jsPsych has no calibration plugin: each target is a trial that names its place.
        parts = [Step(step.name, step.length_ms // len(step.places), (p,)) for p in step.places]
        for part in parts or [step]:
            if not visit.session:
                takes.append(Take(visit.video(f"{len(frames)}-{kind}", now), ".webm"))
                zero = now - _JSPSYCH_LEAD_MS
            data = {"calibration": part.places[0]} if part.places else {}
            onset, now = now - zero, now + part.length_ms
            frame = add(kind, now, onset, stimulus=[f"stimuli/{part.name}.mp4"], **data)
            takes[-1].steps.append((frame, part, onset))
            takes[-1].length_ms = now - zero
            now += _GAP_MS if visit.session else _UPLOAD_MS
    return frames, takes
