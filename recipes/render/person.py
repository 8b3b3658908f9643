"""A person drawn from a seed: head, skin, hair, eyes and clothes.

Colours are linear: the squares of the values that a picture would show.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from recipes.render.basis import Basis, load_basis
from recipes.render.geometry import Array, Random, bump, log_uniform, smoothstep
from recipes.render.head import Head, make_head

SKIN_GROUPS = 6
_SKIN = (
    (238, 205, 190),
    (226, 184, 162),
    (208, 164, 134),
    (182, 136, 104),
    (148, 104, 77),
    (112, 77, 58),
    (76, 53, 44),
)
"""The tones between which the groups lie, from lightest to darkest."""
_DARK_HAIR = ((22, 19, 18), (38, 28, 23), (62, 44, 32))
_LIGHT_HAIR = ((105, 74, 48), (165, 130, 85), (200, 172, 125), (145, 78, 42))
_DARK_IRIS = ((30, 21, 18), (46, 30, 22), (72, 45, 28))
_LIGHT_IRIS = ((104, 72, 40), (102, 100, 66), (100, 124, 142), (66, 80, 100), (122, 134, 138))


@dataclass(frozen=True)
class Person:
    """Everything about a person that stays the same from frame to frame."""

    identity: int
    age_years: float
    skin_group: int
    head: Head
    skin: Array
    paint: Array
    """For each skin vertex: colour (3), gloss, share of ambient light, mm inside the hairline."""
    uniforms: dict[str, Any]
    long_hair_mm: float
    glasses: bool


def linear(colour: Any) -> Array:
    """Turn an 8-bit colour into a linear one."""
    return (np.asarray(colour) / 255) ** 2


def cloth_colour(rng: Random) -> Array:
    """Draw a colour, more often muted than pure."""
    return linear(np.clip(rng.uniform(30, 215) + rng.normal(0, rng.uniform(5, 50), 3), 15, 245))


def draw_age(rng: Random) -> float:
    """Draw an age in years: 55% under 3, 13% older children, the rest adults."""
    return float(np.interp(rng.random(), (0, 0.35, 0.55, 0.68, 0.9, 1), (0, 1, 3, 18, 45, 85)))


def _pigment(rng: Random, dark: Any, light: Any, skin_group: int) -> Array:
    palette = light if rng.random() < (0.85, 0.65, 0.3, 0.1, 0.02, 0)[skin_group - 1] else dark
    return linear(rng.choice(palette) * rng.normal(1, 0.1) * rng.normal(1, 0.03, 3))


def _hairline(rng: Random, basis: Basis) -> Array:
    """Give how far each vertex lies inside the hair, in mm."""
    x, y, z = basis.points.T
    forehead = rng.uniform(24, 45) if rng.random() < 0.2 else rng.uniform(55, 82)
    around = np.degrees(np.arctan2(np.abs(x), z + 75))
    line = np.interp(
        around, (0, 35, 52, 72, 84, 105, 130), (forehead, forehead, 32, -12, 12, 5, -60)
    )
    parting = rng.normal(0, 0.13) * x + rng.uniform(0, 5) * np.sin(x / 9 + rng.uniform(0, 6))
    inside: Array = y - line + parting * (around < 50) - 60 * basis.ears
    return inside


def _paint(rng: Random, basis: Basis, head: Head, skin: Array, beard: float) -> Array:
    """Give each vertex a colour, a gloss and a share of the ambient light."""
    folded, count = basis.folded, len(basis.points)
    blotches = basis.smooth(rng.normal(0, 1, (count, 2)), 2) * rng.uniform(0.05, 0.25)
    colour = skin * (1 + blotches[:, :1] + blotches[:, 1:] * (0.1, -0.4, -0.4))
    blush = bump(folded, (42, -32, 10), (22, 20, 40)) + 0.6 * bump(folded, (0, -32, 40), 14)
    caruncle = bump(folded, basis.points[basis.loops[0, 1, 0]] + (1.5, 0, 0), (3, 2, 4))
    jaw = smoothstep(-38, -58, folded[:, 1] - 0.25 * folded[:, 0] + 5) * (1 - basis.lips)
    lids = smoothstep(14, 2, basis.lid_mm)
    for mask, tint, amount in (
        (blush + basis.ears, (1.0, 0.72, 0.74), rng.uniform(0, 0.8)),
        (basis.lips, (0.8, 0.42, 0.48), rng.uniform(0.4, 1.0)),
        (lids, (0.62, 0.52, 0.56), rng.uniform(0, 0.9)),
        (bump(folded, (24, -11, 12), (14, 5, 20)), (0.6, 0.56, 0.62), rng.uniform(0, 0.7)),
        (jaw * smoothstep(25, 5, basis.below_jaw_mm), (0.12, 0.15, 0.18), beard),
        (bump(folded, (8, -41, 27), (5, 4, 7)), (0.3, 0.15, 0.15), 0.9),
    ):
        colour *= 1 + np.clip(mask * amount, 0, 1.1)[:, None] * (np.array(tint) - 1)
    wet = np.maximum(caruncle, 0.6 * (basis.lid_mm < 0.05))[:, None]
    colour += wet * (0.4 * skin + np.array([0.2, 0.07, 0.07]) * rng.uniform(0.2, 1) - colour)
    colour += basis.mouth[:, None] * ((0.07, 0.015, 0.015) - colour)
    points, normals = np.hsplit(head.keys[0, :count], 2)
    hollow = ((basis.smooth(points, 10) - points) * normals).sum(1) / head.size
    ambient = 1 - 0.5 * smoothstep(-0.3, 3.5, basis.smooth(hollow, 1))
    ambient *= 1 - 0.45 * smoothstep(-22, 8, basis.below_jaw_mm)
    gloss = rng.uniform(0.015, 0.1) * (1 + basis.lips + 2 * blotches[:, 0]) * (1 - basis.mouth)
    return np.column_stack([colour, gloss, ambient])


def _eye_uniforms(rng: Random, age_years: float, skin_group: int) -> dict[str, Any]:
    iris = _pigment(rng, _DARK_IRIS, _LIGHT_IRIS, skin_group)
    aged = min(age_years / 60 + 0.05 * skin_group, 1) * rng.uniform(0.4, 1.2)
    sclera = np.array([0.72, 0.72, 0.76]) - aged * np.array([0.0, 0.09, 0.2])
    return {
        "iris_colour": iris * (0.55 if age_years < 2 else 0.85),
        "iris_centre_colour": iris + rng.random() * (linear((84, 58, 34)).clip(0, iris * 2) - iris),
        "sclera_colour": sclera * rng.uniform(0.65, 1.2) * (1.08 - 0.08 * skin_group),
        "limbal_ring": rng.uniform(0.2, 0.8),
        "limbus_softness_mm": rng.uniform(0.15, 0.5),
        "lid_shadow": (rng.uniform(0.4, 0.85), rng.uniform(1.4, 4.2)),
        "corner_shadow": rng.uniform(0.05, 0.55),
    }


def _hair_uniforms(rng: Random, age_years: float, skin_group: int) -> dict[str, Any]:
    hair = _pigment(rng, _DARK_HAIR, _LIGHT_HAIR, skin_group)
    grown = float(np.interp(age_years, (0, 2, 12), (0, 0.45, 1)))
    grey = float(smoothstep(40, 80, age_years * rng.uniform(0.7, 1.2)))
    made_up = age_years > 15 and rng.random() < 0.25
    bald = age_years > 30 and rng.random() < 0.1
    creased = rng.random() < 0.75
    return {
        "hair_colour": hair + grey * (0.4 - hair),
        "hair_cover": 0.15 if bald else min(rng.uniform(0.15, 1) + grown, 1),
        "hairline_mm": 4 + 28 * (1 - grown) * rng.random(),
        "lash_colour": np.minimum(hair * 0.35, 0.004 if made_up else 0.05),
        "lash_cover": 1.0 if made_up else rng.uniform(0.45, 1),
        "liner_mm": rng.uniform(2.2, 3.4) if made_up else rng.uniform(1.2, 2.3),
        "lash_shade": rng.uniform(0.1, 0.65),
        "brow_colour": hair * 0.6 + grey * 0.1,
        "brow_cover": min(rng.uniform(0.05, 0.35) + grown * rng.uniform(0.3, 0.7), 0.95),
        "brow_shape": rng.uniform((14, 1.5, 2.6, -0.06), (19, 6, 5.5, 0.1)),
        "crease": (rng.uniform(3.2, 7), rng.uniform(0.2, 0.7) * creased),
        "eye_bag": (rng.uniform(4, 8), rng.uniform(0, 0.15)),
        "grain": rng.uniform(0.03, 0.12) + grown * rng.uniform(0, 0.2),
        "noise_offset": rng.random(2),
    }


def make_person(
    identity: int,
    age_years: float | None = None,
    skin_group: int | None = None,
    variety: float = 1.0,
) -> Person:
    """Draw the person of a seed. An age or a skin group (1 to 6) that is not given is drawn.

    `variety` scales how far the eyes' height strays from the usual, to narrow or wide.
    """
    rng, basis = np.random.default_rng([identity, 1]), load_basis()
    drawn_age = draw_age(rng)
    age_years = drawn_age if age_years is None else age_years
    skin_group = skin_group or identity % SKIN_GROUPS + 1
    male = rng.beta(0.3, 0.3)
    lighter, darker = np.array(_SKIN[skin_group - 1 : skin_group + 1])
    skin = linear((lighter + (darker - lighter) * rng.random()) * rng.normal(1, 0.015, 3))
    hairline = _hairline(rng, basis)
    volume = np.interp(age_years, (0, 1.5, 10), (1, 4, 12)) * log_uniform(rng, 0.4, 2)
    head = make_head(rng, basis, age_years, male, volume * smoothstep(0, 35, hairline), variety)
    beard = rng.random() ** 2 * (age_years > 18 and male > 0.6)
    uniforms = _eye_uniforms(rng, age_years, skin_group)
    uniforms |= _hair_uniforms(rng, age_years, skin_group)
    long_hair = age_years > 3 and rng.random() > male + 0.2
    return Person(
        identity=identity,
        age_years=age_years,
        skin_group=skin_group,
        head=head,
        skin=skin,
        paint=np.column_stack([_paint(rng, basis, head, skin, beard), hairline]),
        uniforms=uniforms | {"cloth_colour": cloth_colour(rng)},
        long_hair_mm=rng.uniform(90, 160) * long_hair,
        glasses=bool(rng.random() < np.interp(age_years, (3, 20, 60), (0, 0.15, 0.3))),
    )
