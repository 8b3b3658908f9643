"""Following people through one chunk of video, running networks only where the picture changes."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from lookwise.codes.arrays import Picture
from lookwise.vision.bodies.face import Face, find_face, follow_face
from lookwise.vision.bodies.head_network import HeadReading, read_heads
from lookwise.vision.bodies.motion import Likeness, Shot, is_inside
from lookwise.vision.bodies.search import BodySearch
from lookwise.vision.body_estimator import Body, BodyEstimator, Crowded, Tile, has_head_of
from lookwise.vision.body_points import LEFT_SHOULDER, MOST_PEOPLE, RIGHT_SHOULDER

REREAD_MS = 1000
_CARRY_MS = 500
_SEARCH_EVERY_MS = 290
_LOST_MS = 2000
_HELD_MS = 1150
_HELD_BYTES = 80e6
_SURE_SCORE, _HEADLESS = 0.6, -1.0


@dataclass(frozen=True)
class Person:
    """Someone in one frame."""

    head: HeadReading
    face: Face | None
    likeness: Likeness
    """From the last frame in which the keypoints moved."""
    reading: Likeness
    """From the last frame in which the estimator read them."""
    read_ms: float

    @classmethod
    def of(cls, body: Body, shot: Shot, earlier: Face | None = None) -> "Person":
        likeness = Likeness.of(body, shot)
        (head,) = read_heads(shot.picture, [body.head])
        return cls(
            head, find_face(shot.picture, body, head, earlier), likeness, likeness, shot.time_ms
        )

    @property
    def body(self) -> Body:
        return self.likeness.body

    @property
    def is_doubtful(self) -> bool:
        """Whether the estimator is unsure of this person, and our head network sees no head."""
        return self.body.score < _SURE_SCORE and self.head.presence < _HEADLESS


Seen = tuple[Shot, list[Person]]


def find_people(
    estimator: BodyEstimator, shot: Shot, tiles: Sequence[Tile], known: Sequence[Body] = ()
) -> list[Person]:
    found = estimator.find(shot.picture, tiles, known)
    if len(known) + len(found) > MOST_PEOPLE:
        raise Crowded
    return [Person.of(body, shot) for body in found]


class BodyFollower:
    """Gives each frame's people, in the order that the frames are shown.

    Without `skipping`, everyone is read anew in every frame. That is the check of the skipping.
    """

    def __init__(self, estimator: BodyEstimator, *, skipping: bool = True) -> None:
        self._estimator, self._skipping = estimator, skipping
        self._shape: tuple[int, ...] = ()
        self._people: list[Person] = []
        self._lost: list[Person] = []
        self._search: BodySearch
        self._searched_ms = -math.inf

    def step(self, picture: Picture, time_ms: float) -> list[Person]:
        """Give this frame's people at once."""
        self._step(Shot(picture, time_ms), rest_ms=0)
        return list(self._people)

    def watch(self, shots: Iterable[Shot]) -> Iterator[Seen]:
        """Yield each frame about a second late, with newcomers followed back to their entry.

        So a search can wait for as long as frames are held, and nobody is seen any later.
        """
        held: deque[Seen] = deque()
        for shot in shots:
            while held and (
                shot.time_ms - held[0][0].time_ms > _HELD_MS
                or len(held) * shot.picture.nbytes > _HELD_BYTES
                or held[0][0].picture.shape != shot.picture.shape
            ):
                yield held.popleft()
            for newcomer in self._step(shot, shot.time_ms - held[0][0].time_ms if held else 0):
                self._follow_backward(newcomer, held)
            held.append((shot, list(self._people)))
        yield from held

    def _step(self, shot: Shot, rest_ms: float) -> list[Person]:
        """Move everyone on to this frame, add those who are new in it, and give these."""
        searching = shot.time_ms - self._searched_ms >= _SEARCH_EVERY_MS
        if shot.picture.shape != self._shape:
            self._shape, self._search = shot.picture.shape, BodySearch(shot)
            self._people, self._lost, tiles, searching = [], [], self._search.tiles, True
        else:
            tiles = [_close_up(person.body) for person in self._follow_all(shot)]
            if searching:
                tiles = self._tiles_due(shot, rest_ms)
        found = find_people(self._estimator, shot, tiles, _bodies(self._people))
        # A photo is searched once. In a video, a real newcomer will get another chance.
        found = [person for person in found if self._lost or not person.is_doubtful]
        self._people += found
        if searching:
            self._searched_ms = shot.time_ms
            self._search.explain(_bodies(self._people))
        return found

    def _tiles_due(self, shot: Shot, rest_ms: float) -> list[Tile]:
        bodies = _bodies(self._people)
        self._lost = [
            person
            for person in self._lost
            if shot.time_ms - person.read_ms < _LOST_MS and not has_head_of(person.body, bodies)
        ]
        close_ups = [_close_up(person.body) for person in self._lost]
        return close_ups + self._search.tiles_due(shot, bodies, rest_ms)

    def _follow_all(self, shot: Shot) -> list[Person]:
        """Move everyone on to this frame, and give those who were lost."""
        before, self._people, lost = self._people, [], []
        for person in sorted(before, key=lambda person: -person.body.score):
            if moved := self._follow(person, shot, self._people):
                self._people.append(moved)
            else:
                lost.append(person)
        self._lost += lost
        return lost

    def _follow(self, person: Person, shot: Shot, others: Sequence[Person]) -> Person | None:
        """Move someone to a neighbouring frame, by the cheapest means that its pixels allow."""
        age_ms = abs(shot.time_ms - person.read_ms) if self._skipping else math.inf
        if age_ms < REREAD_MS and person.likeness.is_unchanged(shot):
            likeness = person.likeness
        elif age_ms < _CARRY_MS and (body := person.reading.carried(shot)):
            likeness = Likeness.of(body, shot)
        else:
            body = self._estimator.follow(shot.picture, person.body)
            if body is not None and not has_head_of(body, _bodies(others)):
                return Person.of(body, shot, person.face)
            # Nobody leaves without changing the picture, whatever the estimator makes of it now.
            if body is None and person.reading.is_unchanged(shot):
                return replace(person, read_ms=shot.time_ms)
            return None
        face = person.face and follow_face(shot.picture, person.face)
        return replace(person, face=face, likeness=likeness)

    def _follow_backward(self, person: Person, held: deque[Seen]) -> None:
        for shot, people in reversed(held):
            earlier = self._follow(person, shot, people)
            if earlier is None or has_head_of(earlier.body, _bodies(people)):
                return
            # Of a head alone at the picture's edge, the estimator is sure and mostly wrong.
            if _shows_shoulders(person.body, shot) and not _shows_shoulders(earlier.body, shot):
                return
            people.append(person := earlier)


def _shows_shoulders(body: Body, shot: Shot) -> bool:
    shoulders = body.keypoints[[LEFT_SHOULDER, RIGHT_SHOULDER]]
    return bool(is_inside(shoulders, shot.picture).any())


def _bodies(people: Iterable[Person]) -> list[Body]:
    return [person.body for person in people]


def _close_up(body: Body) -> Tile:
    return Tile(body.head.x, body.head.y + body.head.side, 10 * body.head.side)
