"""Plain shapes around a head: clothes, long hair, glasses, a dummy, a hand, a shoulder.

A prop is an array of triangle corners: point (3), normal (3), colour (3), pattern strength.
"""

from typing import Any

import numpy as np

from recipes.render.basis import grid_triangles, load_basis
from recipes.render.geometry import Array, Random, rotation, unit
from recipes.render.person import Person, cloth_colour


def _surface(points: Array, normals: Array, colour: Any, pattern: float) -> Array:
    paint = np.broadcast_to([*colour, pattern], (*points.shape[:2], 4))
    vertices = np.concatenate([points, unit(normals), paint], -1).reshape(-1, 10)
    return vertices[grid_triangles(*points.shape[:2]).ravel()]


def _sphere(segments: int) -> Array:
    down, around = np.meshgrid(
        np.linspace(0, np.pi, segments // 2 + 2),
        np.linspace(0, 2 * np.pi, segments + 1),
        indexing="ij",
    )
    return np.stack([np.sin(down) * np.sin(around), np.cos(down), np.sin(down) * np.cos(around)], 2)


def _blob(centre: Any, radii: Any, colour: Any, pattern: float = 0, boxy: float = 1) -> Array:
    """Make an ellipsoid, which gets squarer as `boxy` falls below 1."""
    sphere = _sphere(16)
    shape = np.sign(sphere) * np.abs(sphere) ** boxy
    return _surface(shape * radii + centre, sphere / radii, colour, pattern)


def _limb(start: Any, end: Any, radius: float, colour: Any, pattern: float = 0) -> Array:
    """Make a capsule between two points."""
    sphere = _sphere(8)
    along = unit(np.subtract(start, end))
    across = unit(np.cross(along, (0.01, 0.02, 1)))
    normals = sphere @ np.array([across, along, np.cross(across, along)])
    points = normals * radius + np.where(sphere[..., 1:2] > 0, start, end)
    return _surface(points, normals, colour, pattern)


def _ring(centre: Any, radii: Any, thickness: float, colour: Any, boxy: float = 1) -> Array:
    """Make a hoop that faces forward."""
    around, tube = np.meshgrid(
        np.linspace(0, 2 * np.pi, 21), np.linspace(0, 2 * np.pi, 5), indexing="ij"
    )
    circle = np.stack([np.cos(around), np.sin(around), 0 * around], 2)
    normals = circle * np.cos(tube)[..., None] + np.sin(tube)[..., None] * (0, 0, 1)
    path = np.sign(circle) * np.abs(circle) ** boxy * (*radii, 0)
    return _surface(path + normals * thickness + centre, normals, colour, 0)


def _skin_points(person: Person) -> Array:
    return person.head.keys[0, : len(person.paint), :3]


def mouth_place(person: Person) -> Array:
    """Give the front of the lips, in the head's axes."""
    lips = _skin_points(person)[load_basis().lips > 0.5]
    return np.array([0, lips[:, 1].mean(), lips[:, 2].max()])


def neck_place(person: Person) -> Array:
    """Give the middle of the neck at the collar, in the head's axes."""
    collar = _skin_points(person)[np.abs(load_basis().below_jaw_mm - 45) < 12]
    middle: Array = (collar.min(0) + collar.max(0)) / 2
    return middle


def torso(rng: Random, person: Person) -> Array:
    """Make a plain clothed shape, with its origin at the neck."""
    size = float(np.interp(person.age_years, (0, 1, 6, 18), (0.42, 0.54, 0.7, 1)))
    colour, pattern = person.uniforms["cloth_colour"], rng.random() ** 2
    parts = [_blob((0, -290 * size, 0), np.array([165, 300, 105]) * size, colour, pattern, 0.65)]
    for side in (1, -1):
        joints = np.array([(40, -35, -10), (160, -85, -10), (215, -380, 10)]) * (side, 1, 1) * size
        parts += [_limb(*joints[k : k + 2], 54 * size, colour, pattern) for k in (0, 1)]
    return np.vstack(parts)


def long_hair(person: Person) -> Array:
    """Make the hair that hangs behind the head."""
    points = _skin_points(person)
    top, half_width = points[:, 1].max() - 12, points[:, 0].max() + 6
    half_height = (top + person.long_hair_mm * person.head.size**2) / 2
    centre = (0, top - half_height, -112 * person.head.size)
    return _blob(
        centre,
        (half_width, half_height, 52 * person.head.size),
        person.uniforms["hair_colour"],
        0,
        0.75,
    )


def glasses(rng: Random, person: Person) -> Array:
    """Make the frame of a pair of glasses."""
    colour = cloth_colour(rng) * rng.choice([0.03, 0.15, 0.8])
    thickness, boxy = rng.uniform(0.7, 2.4), rng.uniform(0.5, 1)
    x = person.head.eye_centres[0, 0] + 2
    half_width, half_height = x - 8, rng.uniform(14, 22) * person.head.size
    y, z = rng.uniform(-5, 0), person.head.eyeball_mm + rng.uniform(11, 15)
    parts = [_limb((-8, y + 5, z + 1), (8, y + 5, z + 1), thickness, colour)]
    for side in (1, -1):
        hinge, ear = (side * (x + half_width), y + 7, z), (side * 78 * person.head.size, 4, -70)
        parts.append(_ring((side * x, y, z), (half_width, half_height), thickness, colour, boxy))
        parts.append(_limb(hinge, ear, thickness, colour))
    return np.vstack(parts)


def dummy(rng: Random, person: Person) -> Array:
    """Make a dummy in the mouth."""
    (_, y, z), shield, knob = mouth_place(person), cloth_colour(rng), cloth_colour(rng)
    radii = (rng.uniform(21, 28), rng.uniform(15, 21), 5)
    return np.vstack(
        [
            _blob((0, y - 1, z + 2), radii, shield, boxy=rng.uniform(0.7, 1)),
            _blob((0, y - 1, z + 9), (11, 10, 9), knob),
            _ring((0, y - rng.uniform(4, 13), z + 15), (15, 14), 2.3, np.sqrt(shield)),
        ]
    )


def hand(rng: Random, person: Person, size: float, spread_deg: float) -> Array:
    """Make a hand, fingers up, on a sleeve. Its origin is at the knuckles; an adult's size is 1."""
    skin = person.skin * (1, 0.93, 0.9)
    parts = [
        _blob((0, -36, 0), (45, 54, 17), skin, boxy=0.8),
        _limb((0, -75, 0), (0, -130, 0), 27, skin),
        _limb((0, -150, 0), (0, -300, -30), 38, person.uniforms["cloth_colour"], 0.3),
    ]
    fingers = [(x, 0, x / 30 * spread_deg, 44 - abs(x) / 3) for x in (-30, -10, 10, 30)]
    side = rng.choice([-1, 1])
    for x, y, yaw, length in [*fingers, (side * 32, -52, side * 45, 32)]:
        root, curl = np.array([x, y, 2]), rng.uniform(5, 30)
        knuckle = root + rotation(0, 0, yaw)[:, 1] * length
        tip = knuckle + rotation(0, curl, yaw)[:, 1] * length * 0.85
        parts += [_limb(root, knuckle, 11.5, skin), _limb(knuckle, tip, 10.5, skin)]
    return np.vstack(parts) * np.r_[[size] * 3, [1] * 7]


def shoulder(rng: Random) -> Array:
    """Make the back of an adult's shoulder, with its origin on the top edge."""
    centre = (rng.uniform(-60, 60), -190, 0)
    return _blob(centre, (190, 190, 45), cloth_colour(rng), rng.random(), 0.55)
