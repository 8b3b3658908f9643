"""What the names of Lookit's videos and frames say."""

import re
from dataclasses import dataclass

from lookwise.results.files import FORBIDDEN_IN_NAMES

UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# A browser adds " (1)" to a file that is downloaded twice.
_VIDEO = re.compile(
    rf"((consent-)?videoStream_{UUID}_(.+)_({UUID})_(\d{{10,15}})_\d{{1,3}})"
    r"(?: ?\(\d+\))?(?:\.\w+)?"
)
_CONSENT = re.compile("consent|assent", re.IGNORECASE)


@dataclass(frozen=True)
class VideoName:
    """`[consent-]videoStream_<study>_<frame>_<response>_<epoch ms>_<number>`."""

    stem: str
    """Without the characters that some file system forbids."""
    frame: str
    response: str
    named_ms: int
    """When the name was made, on the browser's clock. Recording starts some time later."""
    has_consent_prefix: bool

    @classmethod
    def parse(cls, text: object) -> "VideoName | None":
        """Read a file's name or a video id. Anything else gives None."""
        match = (
            _VIDEO.fullmatch(FORBIDDEN_IN_NAMES.sub("-", text)) if isinstance(text, str) else None
        )
        if match is None:
            return None
        return cls(match[1], match[3], match[4], int(match[5]), bool(match[2]))

    @property
    def spans_frames(self) -> bool:
        """Whether it names a whole-study recording."""
        return "multiframe" in self.frame or self.frame.endswith("start-record-plugin")


def names_consent(text: object) -> bool:
    return bool(_CONSENT.search(str(text)))


def protocol_name(frame: str) -> str:
    """Give a frame's name in the study's protocol: `5-test-repeat-1` is `test`."""
    return re.sub(r"^\d+-|(-repeat-\d+)?(-multiframe)?$", "", frame)


def frame_index(frame: str) -> int:
    match = re.match(r"\d{1,9}", frame)
    return int(match[0]) if match else 0


def recording_name(video: VideoName) -> str:
    """The stem stays the video's, so that `agree` pairs it with a human's codes."""
    return f"{video.response}/{video.stem}"
