"""Render small pictures of heads and shoulders from every side, with hair, hats and masks.

    python -m recipes.room.head_pictures heads.npz --count 30000

The body is upright in each picture, as it is in the crop that `lookwise room` cuts along a person's
trunk. So someone who lies down is a view from a steep angle, above or below.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import moderngl
import numpy as np

from recipes.render import props
from recipes.render.actor import Actor, Pose
from recipes.render.basis import grid_triangles, load_basis
from recipes.render.geometry import (
    Array,
    Camera,
    Random,
    angles,
    bounded_normal,
    log_uniform,
    rotation,
    smoothstep,
    unit,
)
from recipes.render.lighting import LIGHTS, light_room, make_lighting, make_room
from recipes.render.person import Person, cloth_colour, make_person
from recipes.render.splits import split_identity
from recipes.render.stage import Layer, get_stage

SIDE_PX = 72
SIDE_IN_HEADS = 3.0
"""The picture's side in head widths. Training cuts smaller crops from it."""

_PICTURES_OF_PERSON = 15
_DISTANCE_MM = 3000.0
_LIGHT_SHARES = (0.6, 0.2, 0.03, 0.07, 0.1)
_AROUND, _DOWN = np.meshgrid(np.linspace(-np.pi, np.pi, 25), np.linspace(0, 1, 10))


def _surface(points: Array, colours: Array) -> Array:
    """Make a prop of a grid of points that runs around the head, and from the top down."""
    normals = unit(np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1)))
    colours = np.broadcast_to(colours, points.shape)
    vertices = np.concatenate([points, normals, colours, 0 * points[..., :1]], axis=-1)
    return vertices.reshape(-1, 10)[grid_triangles(*points.shape[:2]).ravel()]


def _dome(rim_deg: tuple[float, ...], radii: Array) -> Array:
    """Give part of an ellipsoid, down to a rim whose angle runs from the forehead to the nape."""
    rim = np.interp(np.abs(_AROUND), np.radians([0, 45, 75, 110, 180]), np.radians(rim_deg))
    down = 0.02 + _DOWN * rim
    ring = np.sin(np.minimum(down, 1.85))  # below the skull's widest part, hair hangs
    height = np.cos(np.minimum(down, np.pi / 2)) - np.maximum(down - np.pi / 2, 0)
    return np.stack([ring * np.sin(_AROUND), height, ring * np.cos(_AROUND)], axis=-1) * radii


def _headwear(random: Random, person: Person) -> list[Array]:
    """Draw what a person has on their head: a hairstyle, and perhaps a hat or a mask."""
    skin = person.head.keys[0, : len(person.paint), :3]
    skull = skin[(skin[:, 1] > 15) & (load_basis().ears < 0.1)]
    middle = np.array([0, 18, (skull[:, 2].min() + skull[:, 2].max()) / 2])
    radii = skull.max(axis=0) - middle + 3
    hair = person.uniforms["hair_colour"] * random.lognormal(0, 0.35, (*_DOWN.shape, 1))
    parts, style = [], random.random()
    if style < 0.55:
        length = random.uniform(105, 200) if style < 0.35 else random.uniform(85, 115)
        rim = (random.uniform(50, 80), random.uniform(60, 95), 0.9 * length, length, length + 15)
        lumps = random.normal(1.04, random.uniform(0.005, 0.05), (*_DOWN.shape, 1))
        parts.append(_surface(middle + lumps * _dome(rim, radii * random.uniform(1, 1.13)), hair))
    elif style < 0.7:
        bun = middle + radii * -rotation(0, -random.uniform(-35, 65))[:, 2]
        size = random.uniform(25, 45) * np.array([1, random.uniform(0.8, 2), 1])
        parts.append(_surface(bun + _dome((150,) * 5, size), hair))
    if random.random() < 0.25:
        rim = np.array([68, 74, 84, 95, 105]) + random.uniform(-5, 10)
        crown = middle + _dome(tuple(rim), radii * random.uniform(1.08, (1.18, 1.4, 1.18)))
        colour = cloth_colour(random)
        peak = smoothstep(1.2, 0.3, np.abs(_AROUND[0]))
        brim = (0 * peak, 75 * peak, random.uniform(25, 70) + 0 * peak)[random.integers(3)]
        edge = crown[-1] + brim[:, None] * unit((crown[-1] - middle) * (1, 0, 1)) - (0, 8, 0)
        parts.append(_surface(np.concatenate([crown, edge[None]]), colour))
    if random.random() < 0.06:
        mouth, around = props.mouth_place(person), _AROUND / 2.2
        ring = 1 - 0.5 * (_DOWN - 0.3) ** 2
        mask = np.stack(
            [68 * ring * np.sin(around), 48 - 95 * _DOWN, 90 * ring * np.cos(around)], 2
        )
        parts.append(_surface(mask + mouth - (0, 0, 72), np.sqrt(cloth_colour(random))))
    return parts


class Sitter(Actor):
    """An actor whose body turns any way, in one depth buffer with the head."""

    def __init__(self, random: Random, person: Person) -> None:
        super().__init__(person)
        worn = _headwear(random, person)
        if person.glasses:
            worn.append(props.glasses(random, person))
        torso = props.torso(random, person)
        if random.random() < 0.08:
            torso[:, 6:9], torso[:, 9] = person.skin, 0
        self._worn, self._torso = list(map(_mesh, worn)), _mesh(torso)
        self._hand = _mesh(props.hand(random, person, 1, 8))
        self.width_mm = 1.72 * person.head.span_mm
        self.middle = np.array([0, -8, -32]) * person.head.size
        """The mean of the nose, the eyes and the ears."""

    def layer(self, pose: Pose, body: Array, hand: tuple[Array, Array] | None) -> Layer:
        stage, neck = get_stage(), props.neck_place(self.person)
        collar = pose.place + (0.55 * pose.turn + 0.45 * body) @ neck
        placed = [(self._torso, body, collar), *((m, pose.turn, pose.place) for m in self._worn)]
        if hand is not None:
            placed.append((self._hand, *hand))

        def draw() -> None:
            stage.set(**self.person.uniforms, neck_turn=body, neck_place=collar - body @ neck)
            stage.gl.enable_only(moderngl.DEPTH_TEST)
            for mesh, turn, place in placed:
                stage.set(turn=turn, place=place)
                mesh.render()
            self._draw_head(pose, 4.0)

        return Layer(draw, pose.place + np.array([[-900, -900, 0], [900, 900, 0]]), 1.5)


def _mesh(vertices: Array) -> moderngl.VertexArray:
    stage = get_stage()
    buffer = stage.gl.buffer(np.ascontiguousarray(vertices, np.float32))
    content = [(buffer, "3f 3f 3f f", "point", "normal", "colour", "pattern")]
    return stage.gl.vertex_array(stage.programs["prop"], content)


def _picture(random: Random, sitter: Sitter, room: Array) -> tuple[Array, Array]:
    """Draw one view. Also give the way that the head points: right, down and away."""
    steep = random.random() < 0.15
    above = random.uniform(-60, 75) if steep else random.normal(14, 17)
    facing = random.uniform(-180, 180) if random.random() < 0.7 else random.normal(0, 50)
    body = rotation(0, -above) @ rotation(facing, random.normal(-5, 10))
    nod = bounded_normal(random, 24, 55) - 6
    turn = body @ rotation(bounded_normal(random, 35, 85), nod, random.normal(0, 8))
    yaw, pitch = angles(turn[:, 2])
    level = rotation(yaw, pitch).T @ turn
    roll = float(np.degrees(np.arctan2(level[0, 1], level[0, 0])))
    eyes = turn @ rotation(random.normal(0, 10), random.normal(0.2 * nod, 7))[:, 2]
    place = np.array([0, 0, -_DISTANCE_MM]) - turn @ sitter.middle
    pose = Pose(place, (yaw, pitch, roll), angles(eyes), 2000, blink=float(random.random() < 0.1))
    hand = None
    if random.random() < 0.12:
        at = place + turn @ random.normal((0, -90, 60), (80, 50, 30))
        hand = body @ rotation(*random.normal(0, 40, 3)), at
    lighting = make_lighting(
        random, str(random.choice(LIGHTS, p=_LIGHT_SHARES)), sitter.person.skin
    )
    side = round(log_uniform(random, 30, 300))
    top, left = random.integers(0, np.subtract(room.shape[:2], side))
    behind = cv2.resize(room[top : top + side, left : left + side], (SIDE_PX, SIDE_PX))
    picture = light_room(random, behind, lighting)
    get_stage().set(**lighting.uniforms)
    camera = Camera(SIDE_PX, SIDE_PX, SIDE_PX * _DISTANCE_MM / (SIDE_IN_HEADS * sitter.width_mm))
    get_stage().paint(picture, camera, [sitter.layer(pose, body, hand)])
    return picture, pose.turn[:, 2] * (1, -1, -1)


def render_heads(count: int) -> Iterator[tuple[Array, Array]]:
    random = np.random.default_rng(0)
    rooms = [make_room(random, 640, 480, 200) for _ in range(30)]
    for number in range(count // _PICTURES_OF_PERSON):
        age = random.triangular(16, 20, 90) if random.random() < 0.9 else random.uniform(3, 16)
        sitter = Sitter(random, make_person(split_identity("train", number), age))
        for _ in range(_PICTURES_OF_PERSON):
            yield _picture(random, sitter, rooms[random.integers(len(rooms))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--count", type=int, default=30_000)
    arguments = parser.parse_args()
    pictures, directions = zip(*render_heads(arguments.count), strict=True)
    np.savez(arguments.out, pictures=pictures, directions=directions)


if __name__ == "__main__":
    main()
