"""MediaPipe's pose network, as a body estimator."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from lookwise.codes.arrays import Array, Floats, Picture
from lookwise.vision import body_points as named
from lookwise.vision.bodies.spotlight import Spotlight
from lookwise.vision.body_estimator import Body, Tile, is_among
from lookwise.vision.crops import Square
from lookwise.vision.detection import FAR_FACES, PEOPLE, Detection
from lookwise.vision.networks import HASHES, load_network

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
_SURE, _LEAST_HELD = 0.45, 0.35
_MOST_DISAGREEMENT = 0.035  # of the crop's side
_TRIES_A_PLACE = 2
_MOST_GAIN = 0.2  # of score, from a first reading to the confirmed one

# A spotlight gives clutter the outline of a person, so it must score higher.
_LEAST_LIT_SCORE, _LEAST_LIT_HELD = 0.56, 0.48
_REGION_IN_HEADS, _HIPS_IN_HEADS = 13.0, 4.5
_NEIGHBOURHOOD = 5.0  # in head widths
_LONGEST_STEP = 1.2  # of a head from one frame to the next, in its widths, that needs no check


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
        return Body(keypoints, self.heat, self.region, self.world)


class PoseNetwork:
    """Detects people on tiles, and reads each one's keypoints from a crop of their own."""

    @property
    def signature(self) -> Mapping[str, Any]:
        networks = (PEOPLE.network, FAR_FACES.network, _NETWORK)
        return {"version": 4, "models": {name: HASHES[name] for name in networks}}

    def find(self, picture: Picture, tiles: Iterable[Tile], known: Sequence[Body]) -> list[Body]:
        hits = [hit for tile in tiles for hit in _detect(picture, tile)]
        bodies = list(known)
        failed: list[Square] = []
        for score, (x, y), region in sorted(hits, key=lambda hit: -hit[0]):
            tries = sum(math.hypot(x - at.x, y - at.y) < 0.8 * at.side for at in failed)
            if tries >= _TRIES_A_PLACE or any(body.is_at(x, y) for body in bodies):
                continue
            body = _examine(picture, region, max(_LEAST_SCORE, _LEAST_EVIDENCE - score / 2), bodies)
            if body is None:
                failed.append(Square(x, y, region.side / _REGION_IN_HEADS, region.angle))
            else:
                bodies.append(body)
            if len(bodies) > named.MOST_PEOPLE:
                return bodies[len(known) :]
        for head in failed:
            if body := _examine_in_group(picture, head, bodies, failed):
                bodies.append(body)
        return bodies[len(known) :]

    def follow(self, picture: Picture, body: Body) -> Body | None:
        reading = _read(picture, body.region)
        plain = reading.body()
        step = _step(body.head, plain.head)
        if reading.score >= _BEYOND_DOUBT and step < _LONGEST_STEP:
            return plain
        lit = _read(picture, body.region, Spotlight(body.head))
        stays = _step(body.head, lit.body().head) < _LONGEST_STEP
        if stays and lit.score >= _BEYOND_DOUBT:
            return lit.body()
        if reading.score >= _BEYOND_DOUBT:
            return plain
        if stays and lit.heat >= _LEAST_LIT_HELD:
            return lit.body()
        if confirmed := _confirm(picture, reading, _LEAST_SCORE):
            return confirmed
        # Staying where a sure person just was stands in for the mirror's agreement.
        return plain if step < 1 and body.score >= _SURE and reading.score >= _LEAST_HELD else None


def _step(start: Square, end: Square) -> float:
    """Give the distance between two heads, in widths of the first."""
    return math.hypot(end.x - start.x, end.y - start.y) / max(start.side, 1)


def _detect(picture: Picture, tile: Tile) -> list[tuple[float, Floats, Square]]:
    """Give each hit's score, the place of its head, and a crop around its body."""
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


def _examine_in_group(
    picture: Picture, head: Square, known: Sequence[Body], doubted: Sequence[Square]
) -> Body | None:
    """Read a doubted head again under a spotlight, if someone beside it may have been in the way."""
    rivals = [body.head for body in known if _step(body.head, head) < _NEIGHBOURHOOD]
    has_company = rivals or any(1.5 < _step(head, other) < _NEIGHBOURHOOD for other in doubted)
    if not has_company or any(body.is_at(head.x, head.y) for body in known):
        return None
    if rivals:  # the detector's guess of the body is of the group, so a neighbour's is better
        nearest = min(rivals, key=lambda rival: _step(rival, head))
        head = replace(nearest, x=head.x, y=head.y)
    x, y = head.to_picture(np.array([0.5, 0.5 + _HIPS_IN_HEADS])).tolist()
    region = Square(x, y, _REGION_IN_HEADS * head.side, head.angle)
    first = _read(picture, region, Spotlight(head, rivals))
    placed = first.body().head
    if first.heat < _LEAST_LIT_HELD or _step(head, placed) > _LONGEST_STEP:
        return None
    light = Spotlight(replace(head, x=placed.x, y=placed.y), rivals)
    plain, mirror = (_read(picture, replace(region, flipped=way), light) for way in (False, True))
    body = _agreed(picture, plain, mirror, region)
    if body is None or body.score < _LEAST_LIT_SCORE or max(plain.flag, mirror.flag) < 0.5:
        return None
    return None if is_among(body, known) else body


def _confirm(picture: Picture, first: _Reading, least: float) -> Body | None:
    """Read the crop that a reading chose, plain and mirrored. Give their mean if they agree."""
    region = first.region
    plain = _read(picture, region)
    if plain.score < least - 0.15:
        return None
    mirror = _read(picture, replace(region, flipped=True))
    body = _agreed(picture, plain, mirror, region)
    return body if body and body.score >= least and min(plain.flag, mirror.flag) > 0.5 else None


def _agreed(picture: Picture, plain: _Reading, mirror: _Reading, region: Square) -> Body | None:
    """Give the mean of two readings of a region, if they agree on a head inside the picture."""
    apart = np.hypot(*(plain.places - mirror.places)[named.HEAD_AND_SHOULDERS].T).mean()
    mean = _Reading(*((a + b) / 2 for a, b in zip(*map(_values, (plain, mirror)), strict=True)))
    body = mean.body()
    inside = 0 <= body.head.x < picture.shape[1] and 0 <= body.head.y < picture.shape[0]
    return body if inside and apart <= _MOST_DISAGREEMENT * region.side else None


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
