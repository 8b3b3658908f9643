"""One person from frame to frame, read by the networks only where their pixels change."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lookwise.codes.arrays import Floats
from lookwise.vision.bodies.face import Face, find_face, follow_face
from lookwise.vision.bodies.head_network import HeadReading, read_heads
from lookwise.vision.bodies.motion import Likeness, Shot
from lookwise.vision.body_estimator import Body, BodyEstimator, has_head_of
from lookwise.vision.crops import Square

REREAD_MS, LEAP_MS = 1000, 95
_CARRY_MS = 500
_FACE_AGAIN_MS, _TURN = 700, 0.35  # a face is sought again after so long, or such a turn in radians
_SCORE_NOISE = 0.05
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
    velocity: complex = 0
    """Of the head between the last two readings, in pixels a millisecond."""
    sought: tuple[float, Floats] = (math.inf, np.zeros(3))
    """When a face that was not in sight was last looked for, and the head's direction then."""

    @classmethod
    def of(cls, body: Body, shot: Shot, earlier: "Person | None" = None) -> "Person":
        likeness = Likeness.of(body, shot)
        (head,) = read_heads(shot.picture, [body.head])
        person = cls(head, None, likeness, likeness, shot.time_ms)
        if earlier is None:
            return person._with_face(shot, None)
        elapsed_ms = shot.time_ms - earlier.read_ms or math.inf
        person = replace(person, velocity=_way(earlier.reading.body, body) / elapsed_ms)
        if earlier.face is not None:
            return person._with_face(shot, earlier.face.region.moved(_way(earlier.body, body)))
        when_ms, facing = earlier.sought
        if (
            abs(shot.time_ms - when_ms) < _FACE_AGAIN_MS
            and math.dist(facing, head.direction) < _TURN
        ):
            return replace(person, sought=earlier.sought)
        return person._with_face(shot, None)

    def _with_face(self, shot: Shot, guess: Square | None) -> "Person":
        face = find_face(shot.picture, self.body, self.head, guess)
        sought = (shot.time_ms if guess is None else math.inf), self.head.direction
        return replace(self, face=face, sought=sought)

    @property
    def body(self) -> Body:
        return self.likeness.body

    @property
    def is_doubtful(self) -> bool:
        """Whether the estimator is unsure of this person, and our head network sees no head."""
        return self.body.score < _SURE_SCORE and self.head.presence < _HEADLESS

    def moved(self, shift: complex) -> "Person":
        return replace(self, likeness=replace(self.likeness, body=self.body.moved(shift)))


Seen = tuple[Shot, list[Person]]


def bodies_of(people: Iterable[Person]) -> list[Body]:
    return [person.body for person in people]


def follow(
    estimator: BodyEstimator, person: Person, time_ms: float, seen: Sequence[Seen], skipping: bool
) -> Iterator[Person]:
    """Give someone in each frame after or before `time_ms`, until they are lost."""
    done, may_leap = 0, skipping
    while done < len(seen):
        shot, others = seen[done]
        steps = _carried(person, shot) if skipping else []
        # A reading that is merely due must not seem to be a movement: see `room.stillness`.
        if not steps and may_leap and not person.likeness.is_unchanged(shot):
            ahead = [one for one in seen[done:] if abs(one[0].time_ms - shot.time_ms) < LEAP_MS]
            steps = _leap(estimator, person, time_ms, ahead)
            may_leap = bool(steps)
        if not (steps := steps or _read(estimator, person, shot, others)):
            return
        yield from steps
        done += len(steps)
        person, time_ms = steps[-1], seen[done - 1][0].time_ms


def _carried(person: Person, shot: Shot) -> list[Person]:
    """Move someone to a neighbouring frame with no reading, if its pixels allow that."""
    age_ms = abs(shot.time_ms - person.read_ms)
    if age_ms < REREAD_MS and person.likeness.is_unchanged(shot):
        likeness = person.likeness
    elif age_ms < _CARRY_MS and (body := person.reading.carried(shot)):
        likeness = Likeness.of(body, shot)
    else:
        return []
    face = person.face and follow_face(shot.picture, person.face)
    return [replace(person, face=face, likeness=likeness)]


def _leap(
    estimator: BodyEstimator, person: Person, time_ms: float, ahead: Sequence[Seen]
) -> list[Person]:
    """Read someone in the last of some frames alone, if they are where they were heading.

    Each frame on the way gets the nearer of the two poses, on the line between their places.
    """
    *passed, (last, others) = ahead
    length_ms = last.time_ms - time_ms
    if not passed or not length_ms:
        return []
    guess = person.body.moved(person.velocity * length_ms)
    body = estimator.follow(last.picture, guess)
    if body is None or has_head_of(body, bodies_of(others)):
        return []
    # In a fall the pose changes too fast for a leap, which shows as a drop of the score.
    is_sure = body.score >= min(_SURE_SCORE, person.body.score - _SCORE_NOISE)
    if not is_sure or not guess.is_at(body.head.x, body.head.y, widths=1):
        return []
    end, way = Person.of(body, last, person), _way(person.body, body)
    shares = [(shot.time_ms - time_ms) / length_ms for shot, _ in passed]
    between = [person.moved(s * way) if s < 0.5 else end.moved((s - 1) * way) for s in shares]
    return [*between, end]


def _read(
    estimator: BodyEstimator, person: Person, shot: Shot, others: Sequence[Person]
) -> list[Person]:
    body = estimator.follow(shot.picture, person.body)
    if body is not None and not has_head_of(body, bodies_of(others)):
        return [Person.of(body, shot, person)]
    # Nobody leaves without changing the picture, whatever the estimator makes of it now.
    if body is None and person.reading.is_unchanged(shot):
        return [replace(person, read_ms=shot.time_ms)]
    return []


def _way(start: Body, end: Body) -> complex:
    return end.head.centre - start.head.centre
