"""Following everyone through one chunk of video, and looking for newcomers on the way."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from lookwise.codes.arrays import Picture
from lookwise.vision.bodies.motion import Shot, is_inside
from lookwise.vision.bodies.person import LEAP_MS, Person, Seen, bodies_of, follow
from lookwise.vision.bodies.search import BodySearch
from lookwise.vision.body_estimator import Body, BodyEstimator, Crowded, Tile, has_head_of, is_among
from lookwise.vision.body_points import LEFT_SHOULDER, MOST_PEOPLE, RIGHT_SHOULDER

_SEARCH_EVERY_MS = 290
_LYING = (-math.pi / 2, math.pi / 2)
_LOST_MS = 2000
_HELD_MS = 1150
_HELD_BYTES = 80e6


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
        self._searched_ms = self._time_ms = -math.inf

    def step(self, picture: Picture, time_ms: float) -> list[Person]:
        """Give this frame's people at once."""
        self._step([Shot(picture, time_ms)], deque(), rest_ms=0)
        return list(self._people)

    def watch(self, shots: Iterable[Shot]) -> Iterator[Seen]:
        """Yield each frame about a second late, with newcomers followed back to their entry.

        So a search can wait for as long as frames are held, and nobody is seen any later.
        """
        held: deque[Seen] = deque()
        for stride in _strides(shots, LEAP_MS if self._skipping else 0):
            last = stride[-1]
            while held and (
                last.time_ms - held[0][0].time_ms > _HELD_MS
                or (len(held) + len(stride)) * last.picture.nbytes > _HELD_BYTES
                or held[0][0].picture.shape != last.picture.shape
            ):
                yield held.popleft()
            self._step(stride, held, last.time_ms - (held[0][0] if held else stride[0]).time_ms)
        yield from held

    def _step(self, stride: Sequence[Shot], held: deque[Seen], rest_ms: float) -> None:
        """Move everyone through some frames, look for newcomers in the last, and hold them all."""
        shot = stride[-1]
        seen: list[Seen] = [(one, []) for one in stride]
        searching = shot.time_ms - self._searched_ms >= _SEARCH_EVERY_MS
        if shot.picture.shape != self._shape:
            self._shape, self._search = shot.picture.shape, BodySearch(shot)
            self._people, self._lost, tiles, searching = [], [], self._search.tiles, True
        else:
            tiles = [_close_up(person.body) for person in self._follow_all(seen)]
            if searching:
                tiles = self._tiles_due(shot, rest_ms)
        found = find_people(self._estimator, shot, tiles, bodies_of(self._people))
        if searching:
            found += self._find_fallen(shot, bodies_of(self._people + found))
        # A photo is searched once. In a video, a real newcomer will get another chance.
        found = [person for person in found if self._lost or not person.is_doubtful]
        self._people, self._time_ms = self._people + found, shot.time_ms
        if searching:
            self._searched_ms = shot.time_ms
            self._search.explain(bodies_of(self._people))
        held.extend(seen[:-1])
        for newcomer in found:
            self._follow_backward(newcomer, list(reversed(held)))
        held.append((shot, list(self._people)))

    def _find_fallen(self, shot: Shot, known: list[Body]) -> list[Person]:
        """Read the lost as if they lay where they last were. The detector misses many who fall."""
        found = []
        for body in bodies_of(self._lost):
            place = body.region
            if any(abs(other.region.centre - place.centre) < place.side / 4 for other in known):
                continue
            for angle in _LYING:
                guess = replace(body, score=0, region=replace(place, angle=angle))
                lying = self._estimator.follow(shot.picture, guess)
                if lying is not None and not is_among(lying, known):
                    known.append(lying)
                    found.append(Person.of(lying, shot))
                    break
        return found

    def _tiles_due(self, shot: Shot, rest_ms: float) -> list[Tile]:
        bodies = bodies_of(self._people)
        self._lost = [
            person
            for person in self._lost
            if shot.time_ms - person.read_ms < _LOST_MS and not has_head_of(person.body, bodies)
        ]
        close_ups = [_close_up(person.body) for person in self._lost]
        return close_ups + self._search.tiles_due(shot, bodies, rest_ms)

    def _follow_all(self, seen: Sequence[Seen]) -> list[Person]:
        """Add everyone to these frames, and give those who were lost."""
        lost = []
        for person in sorted(self._people, key=lambda person: -person.body.score):
            path = list(self._follow(person, seen))
            for (_, people), moved in zip(seen, path, strict=False):
                people.append(moved)
            if len(path) < len(seen):
                lost.append([person, *path][-1])
        self._people = seen[-1][1]
        self._lost += lost
        return lost

    def _follow(self, person: Person, seen: Sequence[Seen]) -> Iterator[Person]:
        return follow(self._estimator, person, self._time_ms, seen, self._skipping)

    def _follow_backward(self, person: Person, seen: Sequence[Seen]) -> None:
        for (shot, people), earlier in zip(seen, self._follow(person, seen), strict=False):
            if has_head_of(earlier.body, bodies_of(people)):
                return
            # Of a head alone at the picture's edge, the estimator is sure and mostly wrong.
            if _shows_shoulders(person.body, shot) and not _shows_shoulders(earlier.body, shot):
                return
            people.append(person := earlier)


def _strides(shots: Iterable[Shot], length_ms: float) -> Iterator[list[Shot]]:
    """Group shots. The first of each size stands alone, since it is searched in full."""
    for _, alike in groupby(shots, lambda shot: shot.picture.shape):
        stride, begun_ms = [], -math.inf
        for shot in alike:
            stride.append(shot)
            is_large = len(stride) * shot.picture.nbytes > _HELD_BYTES / 2
            if shot.time_ms - begun_ms >= length_ms or is_large:
                yield stride
                stride, begun_ms = [], shot.time_ms
        if stride:
            yield stride


def _shows_shoulders(body: Body, shot: Shot) -> bool:
    shoulders = body.keypoints[[LEFT_SHOULDER, RIGHT_SHOULDER]]
    return bool(is_inside(shoulders, shot.picture).any())


def _close_up(body: Body) -> Tile:
    return Tile(body.head.x, body.head.y + body.head.side, 10 * body.head.side)
