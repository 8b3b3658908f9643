"""Following every face from frame to frame, and running the networks only when needed."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from itertools import chain, pairwise
from typing import TypeVar

from lookwise.codes.arrays import Pixels
from lookwise.media.frames import Frame
from lookwise.media.windows import Colours
from lookwise.vision.crops import Square
from lookwise.vision.detection import Detection
from lookwise.vision.faces.finding import Face, distinct, look_closely, refind
from lookwise.vision.faces.mesh import Mesh
from lookwise.vision.faces.search import FaceSearch

_STRIDE_MS = 120
_LONGEST_STRIDE = 8
_STEADY_MOVE = 0.06  # of the face's region, in one stride
_STEADY_GLIMPSE = 0.2  # the detector's box is less exact than the mesh
_JERK, _SURE_SCORE = 1.6, 0.5
_HELD_FRAMES, _HELD_PIXELS = 32, 70_000_000

Seen = tuple[Frame, list[Face]]
_Part = TypeVar("_Part", Mesh, Detection)


def follow_faces(frames: Iterable[Frame], close_views: Sequence[Square] = ()) -> Iterator[Seen]:
    """Yield each frame with its faces. Each search also looks into the `close_views`.

    Faces are fitted at the end of each stride of a few frames. One that hardly moved is
    interpolated over the stride, and the caller must check that its eyes did not move either.

    Searches are a few strides apart. A face that one finds is followed backward through the frames
    since the last, so the moment at which it appeared is still exact.
    """
    held: deque[Seen] = deque()
    faces: list[Face] = []
    search, now_ms = FaceSearch(close_views), -math.inf
    for stride, following in pairwise(chain(_strides(frames), [[]])):
        paths = [[face, *_follow(face, now_ms, stride)] for face in faces]
        last, now_ms = stride[-1], stride[-1].container_ms
        *passed, followed = (
            distinct(path[step] for path in paths if step < len(path))
            for step in range(1, len(stride) + 1)
        )
        held.extend(zip(stride, passed, strict=False))
        most_held = min(_HELD_FRAMES, max(_HELD_PIXELS // last.pixels, _LONGEST_STRIDE))
        lost = [path[-1] for path in paths if len(path) <= len(stride)]
        overdue = (
            bool(held) and held[-min(most_held, len(held))][0].container_ms > search.searched_ms
        )
        faces = search.look(last, followed, lost, now=overdue or not following)
        for face in faces:
            if not any(old.is_at(face.region) for old in followed):
                _follow_backward(face, held)
        held.append((last, list(faces)))
        while len(held) > most_held:
            yield held.popleft()
    yield from held


def _strides(frames: Iterable[Frame]) -> Iterator[list[Frame]]:
    stride, begun_ms = [], -math.inf
    for frame in frames:
        stride.append(frame)
        if frame.container_ms - begun_ms >= _STRIDE_MS or len(stride) == _LONGEST_STRIDE:
            yield stride
            stride, begun_ms = [], frame.container_ms
    if stride:
        yield stride


def _follow(face: Face, seen_ms: float, stride: Sequence[Frame]) -> list[Face]:
    """Give a face in each frame of the next stride, up to where it is lost."""
    *passed, last = stride
    if passed and (end := refind(Colours(last), face)) and _is_steady(face, end):
        length_ms = max(last.container_ms - seen_ms, 1e-3)
        shares = [(frame.container_ms - seen_ms) / length_ms for frame in passed]
        return [*(_interpolate(face, end, share) for share in shares), end]
    path = []
    for frame in stride:
        if (found := _step(Colours(frame), face)) is None:
            break
        path.append(face := found)
    return path


def _step(picture: Pixels, face: Face) -> Face | None:
    """Find a neighbouring frame's face, and look further afield in case the child jerked."""
    if (found := refind(picture, face)) or not face.has_been_clear:
        return found
    return look_closely(picture, replace(face.region, side=_JERK * face.region.side), _SURE_SCORE)


def _is_steady(start: Face, end: Face) -> bool:
    one, other = start.region, end.region
    move = math.hypot(one.x - other.x, one.y - other.y, one.side - other.side)
    return move < one.side * (_STEADY_GLIMPSE if start.detection or end.detection else _STEADY_MOVE)


def _interpolate(start: Face, end: Face, share: float) -> Face:
    def mix(one: _Part, other: _Part) -> _Part:
        pairs = ((getattr(one, field.name), getattr(other, field.name)) for field in fields(one))
        return type(one)(*(a + share * (b - a) for a, b in pairs))

    if (start.detection is None) != (end.detection is None):  # a glimpse's mesh may lie anywhere
        return replace(start if share < 0.5 else end, between=(start, end))
    hit = start.detection and end.detection and mix(start.detection, end.detection)
    return Face(mix(start.mesh, end.mesh), hit, (start, end))


def _follow_backward(face: Face, held: deque[Seen]) -> None:
    for frame, faces in reversed(held):
        earlier = _step(Colours(frame), face)
        if earlier is None or any(other.is_at(earlier.region) for other in faces):
            return
        faces.append(face := earlier)
