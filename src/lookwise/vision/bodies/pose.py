"""MediaPipe's pose network, as a body estimator."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from lookwise.codes.arrays import Array, Floats, Picture
from lookwise.results.files import sha256_of
from lookwise.vision import body_points as named
from lookwise.vision.bodies.head_network import HeadReading, settle_on_heads
from lookwise.vision.bodies.spotlight import Spotlight
from lookwise.vision.body_estimator import Body, Tile, is_among
from lookwise.vision.crops import Square
from lookwise.vision.detection import FAR_FACES, PEOPLE, Detection
from lookwise.vision.networks import HASHES, USUAL_VALUES, load_network

_NETWORK = "pose_landmark_full"
_KEYPOINTS = np.array([0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28])
"""The places of our 17 among the network's 33."""
_ALIGNMENT = [33, 34]  # mid-hip, and a point on the circle around the body
_MARGIN = 1.25  # MediaPipe's own
_WINDOW = np.arange(-3, 4)  # MediaPipe's own, for refining a point on its heat map

# The network's own flag is near 1 for chair legs and floorboards. Its heat maps are not fooled,
# and a false person changes pose when the crop is mirrored.
_LEAST_ANCHOR = 0.3  # weak anchors help to place a hit, but alone they are hardly ever a person
_LEAST_HIT = 0.45
_LEAST_SCORE = 0.4
_LEAST_EVIDENCE = 0.84  # the score, plus half of the detector's
_BEYOND_DOUBT = 0.6
_SURE, _LEAST_HELD, _HOPELESS = 0.45, 0.35, 0.25
_MOST_DISAGREEMENT = 0.035  # of the crop's side
_TRIES_A_PLACE = 2
_MOST_GAIN = 0.2  # of score, from a first reading to the confirmed one

# A spotlight gives clutter the outline of a person, so our head network must see a head there too.
_LEAST_PRESENCE, _LEAST_HELD_PRESENCE = 4.5, 3.5
_SCORE_FOR_PRESENCE = 0.02  # what one more unit of its log odds is worth, up to `_FULL_PRESENCE`
_SURE_PRESENCE, _FULL_PRESENCE = 7.0, 8.0
_NEIGHBOURHOOD = 3.7  # in head widths
_LEAST_LIT_SCORE, _LEAST_LIT_HELD = 0.5, 0.45
_REGION_IN_HEADS, _HIPS_IN_HEADS = 12.0, 4.2
_LONGEST_STEP = 1.0  # of a head from one frame to the next, in its widths, that needs no check

_Hit = tuple[float, Floats, Square]
"""The detector's score, the place of the head, and a crop around the body."""


@dataclass(frozen=True)
class _Reading:
    places: Floats
    """17 × 2, in pixels."""
    world: Floats
    """17 × 3 in metres, along the picture's axes and away from the camera."""
    peaks: Floats
    in_view: Floats
    flag: float
    alignment: Floats

    @property
    def heat(self) -> float:
        shoulders = self.peaks[named.LEFT_SHOULDER : named.RIGHT_SHOULDER + 1]
        return float(self.peaks[named.HEAD].mean() + shoulders.mean()) / 2

    @property
    def score(self) -> float:
        return self.heat if self.flag > 0.5 else 0.0

    @property
    def region(self) -> Square:
        return _region(*self.alignment)

    def body(self) -> Body:
        confidence = np.where(self.in_view > 0.3, self.in_view * (1 + self.peaks) / 2, 0)
        confidence[named.HEAD] = _head_in_sight(self.world) * (1 + self.peaks[named.HEAD]) / 2
        keypoints = np.column_stack([self.places, confidence]).astype(np.float32)
        return Body(keypoints, self.heat, self.region)


class PoseNetwork:
    """Detects people on tiles, and reads each one's keypoints from a crop of their own."""

    @property
    def signature(self) -> Mapping[str, Any]:
        networks = (PEOPLE.network, FAR_FACES.network, _NETWORK)
        models = {name: HASHES[name] for name in networks}
        return {"version": 6, "models": models | {"usual_values": sha256_of(USUAL_VALUES)}}

    def find(self, picture: Picture, tiles: Iterable[Tile], known: Sequence[Body]) -> list[Body]:
        hits = sorted(
            (hit for tile in tiles for hit in _detect(picture, tile)), key=lambda h: -h[0]
        )
        bodies = list(known)
        failed: list[Square] = []
        for score, (x, y), region in hits:
            if len(bodies) > named.MOST_PEOPLE:
                break
            tries = sum(math.hypot(x - at.x, y - at.y) < at.side for at in failed)
            if tries >= _TRIES_A_PLACE or any(body.is_at(x, y) for body in bodies):
                continue
            body = _examine(picture, region, max(_LEAST_SCORE, _LEAST_EVIDENCE - score / 2), bodies)
            if body is None:
                failed.append(Square(x, y, region.side / 16))
            else:
                bodies.append(body)
        heads = _overlooked_heads(picture, hits, bodies)
        for head in heads[: max(named.MOST_PEOPLE + 1 - len(bodies), 0)]:
            rivals = [other.place for other in heads if other is not head]
            if body := _examine_in_group(picture, head, rivals, bodies):
                bodies.append(body)
        # Someone's feet may have been found before they were.
        found = sorted(bodies[len(known) :], key=lambda body: -body.score)
        return [body for place, body in enumerate(found) if not is_among(body, found[:place])]

    def follow(self, picture: Picture, body: Body) -> Body | None:
        reading = _read(picture, body.region)
        plain, sure = reading.body(), reading.score >= _BEYOND_DOUBT
        step = _step(body.head, plain.head)
        if sure and step < _LONGEST_STEP:
            return plain
        # A neighbour may have taken the crop over, while this head is where it was.
        (head,) = settle_on_heads(picture, [body.head], 1)
        if head.presence >= _LEAST_HELD_PRESENCE:
            light = Spotlight(replace(body.head, x=head.place.x, y=head.place.y))
            least = _BEYOND_DOUBT if sure else _LEAST_LIT_HELD
            for flipped in (False, True):
                lit = _read(picture, replace(body.region, flipped=flipped), light).body()
                if lit.score >= least and _step(light.head, lit.head) < _LONGEST_STEP:
                    return lit
        if sure:
            return plain
        if reading.heat < _HOPELESS:
            return None
        if confirmed := _confirm(picture, reading, _LEAST_SCORE):
            return confirmed
        # Staying where a sure person just was stands in for the mirror's agreement.
        return plain if step < 1 and body.score >= _SURE and reading.score >= _LEAST_HELD else None


def _step(start: Square, end: Square) -> float:
    """Give the distance between two heads, in widths of the first."""
    return math.hypot(end.x - start.x, end.y - start.y) / max(start.side, 1)


def _detect(picture: Picture, tile: Tile) -> list[_Hit]:
    people = PEOPLE.detect(picture, tile, _LEAST_ANCHOR)
    hits = [(hit.score, hit, _region(*hit.keypoints[:2])) for hit in people]
    if tile.side >= min(picture.shape[:2]) and not tile.angle:
        # A close-up shows too little of the body to detect.
        faces = FAR_FACES.detect(picture, tile, 0.5)
        hits += [(0.8 * face.score, face, _region_below(face)) for face in faces]
    return [
        (score, hit.centre, region)
        for score, hit, region in hits
        if score >= _LEAST_HIT and tile.has_changed(Square(hit.centre[0], hit.centre[1], hit.size))
    ]


def _region(hips: Floats, top: Floats) -> Square:
    x, y = (top - hips).tolist()
    side = max(2 * _MARGIN * math.hypot(x, y), 1.0)
    return Square(float(hips[0]), float(hips[1]), side, math.atan2(x, -y))


def _region_below(face: Detection) -> Square:
    return Square(face.centre[0], face.centre[1] + 3.2 * face.size, 11 * face.size)


def _examine(picture: Picture, region: Square, least: float, known: Sequence[Body]) -> Body | None:
    first = _read(picture, region)
    if first.score < least - _MOST_GAIN or is_among(first.body(), known):
        return None
    body = _confirm(picture, first, least)
    return None if body is None or is_among(body, known) else body


def _overlooked_heads(
    picture: Picture, hits: Sequence[_Hit], known: Sequence[Body]
) -> list[HeadReading]:
    """Give the heads that our head network sees at hits where nobody was found, surest first."""
    # Among other people the detector's angle is often wrong, and most of them are upright.
    guesses = [Square(x, y, region.side / _REGION_IN_HEADS) for _, (x, y), region in hits]
    heads: list[HeadReading] = []
    taken = [body.head for body in known]

    def take(guesses: Iterable[Square], least: float) -> None:
        free = _distinct(at for at in guesses if all(_step(head, at) > 0.75 for head in taken))
        for head in sorted(settle_on_heads(picture, free, 2), key=lambda head: -head.presence):
            if head.presence >= least and all(_step(old, head.place) > 0.75 for old in taken):
                heads.append(head)
                taken.append(head.place)

    take(guesses, _LEAST_PRESENCE)
    # Its guess of the size is often that of a whole group, so a neighbour's size is tried too.
    # And of a back, it often marks the collar.
    sure = [body.head for body in known] + [h.place for h in heads if h.presence > _SURE_PRESENCE]
    near = [(head, at) for head in sure for at in guesses if _step(head, at) < _NEIGHBOURHOOD]
    take(
        [Square(at.x, at.y - up * head.side, head.side) for head, at in near for up in (0, 1)],
        _LEAST_HELD_PRESENCE,
    )
    return heads


def _distinct(guesses: Iterable[Square]) -> list[Square]:
    kept: list[Square] = []
    for guess in guesses:
        if all(_step(old, guess) > 0.5 or not 0.7 < old.side / guess.side < 1.4 for old in kept):
            kept.append(guess)
    return kept


def _examine_in_group(
    picture: Picture, head: HeadReading, rivals: Sequence[Square], known: Sequence[Body]
) -> Body | None:
    """Read the body below a head with everyone else blurred out, if a neighbour is in the way.

    Alone, or beside a far larger head, such a "head" is nearly always a hand or a doorknob.
    """
    others = [*rivals, *(body.head for body in known)]
    others = [other for other in others if 0.6 < head.place.side / other.side < 2]
    if all(_step(head.place, other) > _NEIGHBOURHOOD for other in others):
        return None
    light = Spotlight(head.place, others)
    x, y = head.place.to_picture(np.array([0.5, 0.5 + _HIPS_IN_HEADS])).tolist()
    region = Square(x, y, _REGION_IN_HEADS * head.place.side)
    least = _LEAST_LIT_SCORE + _SCORE_FOR_PRESENCE * max(_FULL_PRESENCE - head.presence, 0)
    readings = []
    for flipped in (False, True):
        readings.append(reading := _read(picture, replace(region, flipped=flipped), light))
        if reading.heat < least - 0.1 or _step(head.place, reading.body().head) > 0.7:
            return None
    # From behind, the two often differ on which side is which, so their mean would be no body.
    body = max(readings, key=lambda reading: reading.heat).body()
    is_sure = sum(reading.heat for reading in readings) / 2 >= least
    return body if is_sure and _is_inside(body, picture) and not is_among(body, known) else None


def _is_inside(body: Body, picture: Picture) -> bool:
    return 0 <= body.head.x < picture.shape[1] and 0 <= body.head.y < picture.shape[0]


def _confirm(picture: Picture, first: _Reading, least: float) -> Body | None:
    """Read the crop that a reading chose, plain and mirrored. Give their mean if they agree."""
    region = first.region
    plain = _read(picture, region)
    if plain.score < least - 0.15:
        return None
    mirror = _read(picture, replace(region, flipped=True))
    apart = np.hypot(*(plain.places - mirror.places)[named.HEAD_AND_SHOULDERS].T).mean()
    mean = _Reading(*((a + b) / 2 for a, b in zip(*map(_values, (plain, mirror)), strict=True)))
    agreed = apart <= _MOST_DISAGREEMENT * region.side and min(plain.flag, mirror.flag) > 0.5
    body = mean.body()
    return body if agreed and _is_inside(body, picture) and mean.score >= least else None


def _values(reading: _Reading) -> list[Any]:
    return list(vars(reading).values())


def _read(picture: Picture, region: Square, light: Spotlight | None = None) -> _Reading:
    network = load_network(_NETWORK)
    crop = region.cut(picture, network.size, cv2.BORDER_REPLICATE)
    points, flag, heat, world = network(light.on(crop, region) if light else crop)
    chosen = [*(_KEYPOINTS[named.MIRROR] if region.flipped else _KEYPOINTS), *_ALIGNMENT]
    points, world = points.reshape(-1, 5)[chosen], world.reshape(-1, 3)[chosen[:17]]
    places, peaks = _refine(points[:, :2] / network.size, heat, chosen)
    places = region.to_picture(places)
    world[:, :2] = replace(region, x=0, y=0, side=1).to_picture(world[:, :2] + 0.5)
    in_view = _sigmoid(points[:17, 3:].min(axis=1))
    return _Reading(places[:17], world, peaks[:17], in_view, float(flag[0]), places[17:])


def _refine(places: Floats, heat: Array, layers: Sequence[int]) -> tuple[Floats, Floats]:
    """Move each point to the middle of the heat around it, and give that heat's peak."""
    cells = len(heat)
    nearest = np.clip(places * cells, 0, cells - 1).astype(int)
    x = np.clip(nearest[:, 0, None, None] + _WINDOW, 0, cells - 1)
    y = np.clip(nearest[:, 1, None, None] + _WINDOW[:, None], 0, cells - 1)
    window = _sigmoid(heat[y, x, np.array(layers)[:, None, None]]) + 1e-9
    middles = np.stack([(window * x).sum((1, 2)), (window * y).sum((1, 2))], axis=1)
    middles /= cells * window.sum((1, 2))[:, None]
    peaks = window.max((1, 2))
    return np.where(peaks[:, None] > 0.5, middles, places), peaks


def _head_in_sight(world: Floats) -> Array:
    """Tell which head points face the camera. The network calls a nose visible from behind."""
    ears = world[named.LEFT_EAR], world[named.RIGHT_EAR]
    left = _unit(ears[0] - ears[1])
    forward = world[: named.LEFT_EAR].mean(axis=0) - (ears[0] + ears[1]) / 2
    forward = _unit(forward - left * (forward @ left))
    front, side = -forward[2], -left[2]
    ear_limit = -0.25 + min(front, 0) / 2  # from behind, both ears stand out from the head
    eyes = (0.85 * front + 0.5 * side > -0.1, 0.85 * front - 0.5 * side > -0.1)
    seen = np.array([front > -0.5, *eyes, side > ear_limit, -side > ear_limit])
    if seen.sum() < 2:
        seen[named.LEFT_EAR :] = True
    return seen


def _sigmoid(logits: Array) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.maximum(logits, -80))))


def _unit(vector: Floats) -> Floats:
    return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-9))
