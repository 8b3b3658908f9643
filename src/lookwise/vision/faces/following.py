"""Following every face from frame to frame, and running the networks only when needed."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise

from lookwise.codes.arrays import Pixels
from lookwise.media.frames import Frame
from lookwise.media.windows import Colours, luma_of
from lookwise.vision.crops import Square
from lookwise.vision.faces.finding import Face, distinct, look_closely, refind
from lookwise.vision.faces.likeness import Likeness, Move
from lookwise.vision.faces.search import FaceSearch, has_child

_LONGEST_STRIDE = 16
_FIRM = 8.0  # the mesh's presence
_ALIKE, _AKIN = 0.12, 0.24  # changes up to which a face needs no fit, and its shift is still true
_MOST_SHIFT = 0.03  # of the face's region. A head that turns by 4° moves its nose this far
_MOST_MISS = 0.06
_JERK, _SURE_SCORE = 1.6, 0.5
_LEAST_HELD, _MOST_HELD, _HELD_PIXELS = 8, 64, 50_000_000

Seen = tuple[Frame, list[Face]]


def follow_faces(
    frames: Iterable[Frame], close_views: Sequence[Square] = (), *, skipping: bool = True
) -> Iterator[Seen]:
    """Yield each frame with its faces. Each search also looks into the `close_views`.

    A face is fitted at the end of each stride of frames, and wherever it comes to look different.
    In between, it is carried along with its pixels.

    Searches are a few strides apart. A face that one finds is followed backward through the frames
    since the last, so the moment at which it appeared is still exact. Only beside a child, in a
    large picture, can searches be further apart than the frames that are held.
    """
    held: deque[Seen] = deque()
    faces: list[Face] = []
    search = FaceSearch(close_views)
    for stride, is_last in _strides(frames, search):
        paths = [[face, *_follow(face, held[-1][0], stride, skipping)] for face in faces]
        last = stride[-1]
        *passed, followed = (
            distinct(path[step] for path in paths if step < len(path))
            for step in range(1, len(stride) + 1)
        )
        held.extend(zip(stride, passed, strict=False))
        most_held = _most_held(last)
        lost = [path[-1] for path in paths if len(path) <= len(stride)]
        oldest, _ = held[-min(most_held, len(held))] if held else (last, [])
        is_overdue = oldest.container_ms > search.searched_ms and not has_child(followed)
        faces = search.look(last, followed, lost, now=is_last or is_overdue)
        for face in faces:
            if not any(old.is_at(face.region) for old in followed):
                earlier = _follow(face, last, [frame for frame, _ in reversed(held)], skipping)
                _add_backward(earlier, held)
        held.append((last, list(faces)))
        while len(held) > most_held:
            yield held.popleft()
    yield from held


def _strides(frames: Iterable[Frame], search: FaceSearch) -> Iterator[tuple[list[Frame], bool]]:
    """Give groups of frames, each with whether it is the last. One ends where a search is due."""
    stride = []
    for frame, following in pairwise(chain(frames, [None])):
        assert frame is not None
        stride.append(frame)
        is_full = len(stride) >= min(_LONGEST_STRIDE, _most_held(frame) // 2)
        if is_full or frame.container_ms >= search.due_ms or following is None:
            yield stride, following is None
            stride = []


def _most_held(frame: Frame) -> int:
    return min(max(_HELD_PIXELS // frame.pixels, _LEAST_HELD), _MOST_HELD)


def _follow(face: Face, seen_in: Frame, frames: Sequence[Frame], skipping: bool) -> Iterator[Face]:
    """Give a face in each of the frames, up to where it is lost."""
    done = 0
    while done < len(frames):
        ahead = frames[done : done + _LONGEST_STRIDE]
        # A doubtful mesh may lie askew, and only further fits draw it onto the face.
        if face.mesh.presence < _FIRM or not skipping:
            carried, end = list[Face](), _step(Colours(ahead[0]), face)
        else:
            carried, end = _carry(face, seen_in, ahead)
        yield from carried
        if end is None:
            return
        yield (face := end)
        done += len(carried) + 1
        seen_in = frames[done - 1]


def _carry(face: Face, seen_in: Frame, frames: Sequence[Frame]) -> tuple[list[Face], Face | None]:
    """Move a face with its pixels while it looks the same, and fit it in the frame after that."""
    likeness, moves = Likeness(luma_of(seen_in), face.region), [Move()]
    for frame in frames:
        move = likeness.find_in(luma_of(frame), moves[-1])
        has_moved = abs(move.shift) > _MOST_SHIFT * face.region.side
        if move.change > _ALIKE or has_moved or frame is frames[-1]:
            break
        moves.append(move)
    is_akin = move.change < _AKIN
    end = _settle(Colours(frame), Face(face.mesh.moved((move if is_akin else moves[-1]).shift)))
    goal = end.mesh.moved(-move.shift) if is_akin and end and not end.detection else face.mesh
    steps = enumerate(moves[1:], 1)
    return [Face(face.mesh.toward(goal, n / len(moves)).moved(at.shift)) for n, at in steps], end


def _settle(picture: Pixels, guess: Face) -> Face | None:
    """Fit a face well enough to be carried. A mesh is poor if its crop was far off."""
    found = _step(picture, guess)
    if found is None or found.detection:
        return found
    one, other = guess.region, found.region
    miss = math.hypot(one.x - other.x, one.y - other.y, one.side - other.side) / one.side
    return found if miss < _MOST_MISS else refind(picture, found) or found


def _step(picture: Pixels, face: Face) -> Face | None:
    """Find a neighbouring frame's face, and look further afield in case the child jerked."""
    if (found := refind(picture, face)) or not face.has_been_clear:
        return found
    return look_closely(picture, replace(face.region, side=_JERK * face.region.side), _SURE_SCORE)


def _add_backward(earlier: Iterable[Face], held: deque[Seen]) -> None:
    for (_, faces), face in zip(reversed(held), earlier, strict=False):
        if any(other.is_at(face.region) for other in faces):
            return
        faces.append(face)
