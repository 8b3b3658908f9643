"""Following every face from frame to frame, and detecting again only when needed."""

from collections import deque
from collections.abc import Iterable, Iterator

from lookwise.media.frames import Frame
from lookwise.vision.face_finding import (
    HARD_SEARCHES,
    Face,
    distinct,
    refind,
    search,
    search_harder,
)

_HELD_FRAMES = 16
_ROUTINE_SEARCH_MS = 1000
_URGENT_SEARCH_MS = 250
_REMEMBER_LOST_MS = 5000

Seen = tuple[Frame, list[Face]]


def follow_faces(frames: Iterable[Frame]) -> Iterator[Seen]:
    """Yield each frame with its faces.

    Searches are a few frames apart. A face that one finds is followed backward through the frames
    since the last, so the moment at which it appeared is still exact.
    """
    held: deque[Seen] = deque()
    lost: list[tuple[float, Face]] = []
    faces: list[Face] = []
    searched_ms, since_search, searches = -float("inf"), 0, 0
    for frame in frames:
        now_ms, picture = frame.container_ms, frame.picture
        followed = [refind(picture, face) for face in faces]
        lost += [(now_ms, old) for old, new in zip(faces, followed, strict=True) if new is None]
        faces = distinct(followed)
        lost = [
            (when_ms, old)
            for when_ms, old in lost
            if now_ms - when_ms < _REMEMBER_LOST_MS and not any(f.is_at(old.region) for f in faces)
        ]
        unseen = all(face.detection for face in faces)
        wait_ms = _URGENT_SEARCH_MS if unseen or lost else _ROUTINE_SEARCH_MS
        since_search += 1
        if now_ms - searched_ms >= wait_ms or since_search >= _HELD_FRAMES:
            before = faces
            faces = distinct([*faces, *(refind(picture, old) for _, old in lost)])
            faces = distinct(faces + search(picture, faces, near=unseen))
            # A parent in clear view must not end the search for a child in the shadows.
            if all(face.detection for face in faces) or searches % 4 == 0:
                faces = distinct(faces + search_harder(picture, faces, searches % HARD_SEARCHES))
            for face in faces:
                if not any(old.is_at(face.region) for old in before):
                    _follow_backward(face, held)
            searched_ms, since_search, searches = now_ms, 0, searches + 1
        held.append((frame, list(faces)))
        if len(held) > _HELD_FRAMES:
            yield held.popleft()
    yield from held


def _follow_backward(face: Face, held: deque[Seen]) -> None:
    for frame, faces in reversed(held):
        earlier = refind(frame.picture, face)
        if earlier is None or any(other.is_at(earlier.region) for other in faces):
            return
        faces.append(face := earlier)
