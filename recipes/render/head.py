"""One person's head: its shape, its eyeballs and the shape keys that move its face."""

from dataclasses import dataclass

import numpy as np

from recipes.render.basis import RIM, Basis
from recipes.render.geometry import Array, Random, bump, smoothstep, unit

EXPRESSIONS = {
    "smile": ("mouthSmileLeft", "mouthSmileRight"),
    "jaw": ("jawOpen",),
    "brows_up": ("browInnerUp", "browOuterUpLeft", "browOuterUpRight"),
    "frown": ("browDownLeft", "browDownRight", "mouthFrownLeft", "mouthFrownRight"),
}
LID_COLUMNS = RIM // 2 + 1
_UPPER = np.arange(LID_COLUMNS)
_LOWER = -_UPPER % RIM
_WIDE = 0.4
"""How far the key that opens the upper lid goes, as a share of the eye's height."""

# Approximate growth curves, in mm.
_AGES = (0, 0.5, 1, 3, 10, 20)
_OUTER_CORNERS = (63, 70, 73, 77, 84, 90)
_EYE_HEIGHT = (7.4, 8.4, 8.7, 9.0, 9.4, 9.5)
_EYEBALL_RADIUS = (8.8, 9.8, 10.3, 11.0, 11.6, 12.0)
_IRIS_RADIUS = (5.0, 5.45, 5.65, 5.8, 5.85, 5.85)
_CORRECTIONS = (
    # Target, and its weight for adults and infants: the mesh has small eyes and a heavy jaw.
    ("l-eye-scale-incr", 0.7, 0.35),
    ("r-eye-scale-incr", 0.7, 0.35),
    ("chin-bones-decr", 0.1, 0.45),
    ("chin-width-decr", 0.0, 0.2),
    ("mouth-scale-vert-decr", 0.15, 0.3),
    ("nose-scale-horiz-decr", 0.1, 0.15),
)


@dataclass(frozen=True)
class Head:
    """A head at rest, with the origin midway between the eyeballs' centres."""

    keys: Array
    """Points and normals (last axis) of skin, eye surfaces and lashes: the shape at rest,
    then offsets for shut, wide, lower lid raised and each of `EXPRESSIONS`."""
    eye_centres: Array
    eyeball_mm: float
    iris_mm: float
    eye_height_mm: float
    corners: Array
    """The two outer eye corners."""
    kappa_deg: Array
    """Yaw and pitch of each eye's optical axis from its line of sight."""

    @property
    def span_mm(self) -> float:
        """The distance between the outer eye corners."""
        return float(self.corners[0, 0] - self.corners[1, 0])

    @property
    def size(self) -> float:
        """The face's size, where an average adult's is 1."""
        return self.span_mm / _OUTER_CORNERS[-1]

    def shape(self, upper_lid: float, lower_lid: float, expression: Array) -> Array:
        """Mix the keys. Each lid moves toward the other by a share of the eye's height."""
        lids = [max(upper_lid, 0), max(-upper_lid, 0) / _WIDE, lower_lid]
        weights = np.array([1, *lids, *expression], np.float32)
        mixed: Array = weights @ self.keys.reshape(len(weights), -1)
        return mixed


def _build_weights(rng: Random, age_years: float, male: float) -> dict[str, float]:
    """Weigh the targets for age, sex, ancestry and build."""
    ages = (0, 1, 3, 6, 11, 22, 85)
    stages = {
        "baby": (1.04, 0.95, 0.68, 0.35, 0, 0, 0),
        "child": (-0.04, 0.05, 0.32, 0.65, 1, 0, 0),
        "young": (0, 0, 0, 0, 0, 1, 0),
        "old": (0, 0, 0, 0, 0, 0, 1),
    }
    ancestry = dict(zip(("african", "asian", "caucasian"), rng.dirichlet([0.5] * 3), strict=True))
    fat = rng.uniform(-0.5, 0.6)
    weights = {}
    for stage, curve in stages.items():
        for sex, part in (("male", male), ("female", 1 - male)):
            share = float(np.interp(age_years, ages, curve)) * part
            weights |= {f"{name}-{sex}-{stage}": share * w for name, w in ancestry.items()}
            build = "maxweight" if fat > 0 else "minweight"
            weights[f"universal-{sex}-{stage}-averagemuscle-{build}"] = share * abs(fat)
    return weights


def _feature_weights(rng: Random, basis: Basis, age_years: float) -> dict[str, float]:
    """Weigh the targets for single features, nearly alike on both sides."""
    amount = float(np.interp(age_years, (0, 3, 18), (0.45, 0.6, 1)))
    spreads = {"eye": 0.4, "eyebrows": 0.3, "nose": 0.22, "mouth": 0.2, "cheek": 0.35}
    spreads |= {"chin": 0.25, "head": 0.2, "forehead": 0.2}
    shared: dict[str, float] = {}
    weights = {}
    for name in basis.targets:
        feature = name.removeprefix("l-").removeprefix("r-")
        spread = spreads.get(feature.split("-")[0], 0) * amount
        # Targets that displace a whole feature, or have no opposite, would distort the face.
        if "-trans-" in name or "-push" in name or "head-angle" in name or name.count("-") == 1:
            spread *= 0.35
        drawn = shared.setdefault(feature, min(rng.normal(0, spread), 2 * spread))
        weights[name] = max(drawn, 0) * rng.uniform(0.85, 1.15)
    for name, grown, infant in _CORRECTIONS:
        weights[name] += float(np.interp(age_years, (1, 12), (infant, grown)))
    return weights


def _move_lids(basis: Basis, points: Array, upper: float, lower: float) -> Array:
    """Slide the lids toward each other over the eyeball, by shares of their gap."""
    moved = points.copy()
    reach = smoothstep(13, 1.5, basis.lid_mm)
    for side, loops in zip((1, -1), basis.loops, strict=True):
        near = np.flatnonzero((reach > 0) & (basis.points[:, 0] * side > 0))
        top, bottom = (points[loops[0, lid]] * (side, 1, 1) for lid in (_UPPER, _LOWER))
        x = points[near, 0] * side
        gap = np.interp(x, top[:, 0], top[:, 1]) - np.interp(x, bottom[:, 0], bottom[:, 1])
        share = lower * (1 - basis.upper[near]) - upper * basis.upper[near]
        rise = np.maximum(gap, 0) * share * reach[near]
        height = points[near, 1] - top[:, 1].mean() * 0.4 - bottom[:, 1].mean() * 0.6
        moved[near, 1] += rise
        moved[near, 2] += (height**2 - (height + rise) ** 2) / 40
    return moved


def _eye_height(basis: Basis, points: Array) -> float:
    return float(np.ptp(points[basis.loops[:, 0], 1], axis=1).mean())


def _rest_shape(rng: Random, basis: Basis, age_years: float, male: float, variety: float) -> Array:
    weights = _feature_weights(rng, basis, age_years) | _build_weights(rng, age_years, male)
    points: Array = (basis.points + basis.morph(weights)).astype(np.float32)
    corners = basis.loops[:, 2, RIM // 2]
    span = np.interp(age_years, _AGES, _OUTER_CORNERS) * rng.normal(1, 0.03)
    points *= span / np.ptp(points[corners, 0])
    points -= points[basis.loops[:, 0]].mean((0, 1))
    # The mesh's lids lie on a larger ball than a real eye, so their corners sit too far forward.
    for corner, depth in ((corners, rng.uniform(0.5, 3.5)), (basis.loops[:, 2, 0], rng.random())):
        points[:, 2] -= depth * bump(basis.folded, basis.points[corner[0]], (9, 14, 14))
    height = np.interp(age_years, _AGES, _EYE_HEIGHT) * max(rng.normal(1, 0.11 * variety), 0.55)
    height -= max(age_years - 40, 0) * 0.025
    excess = 1 - height / _eye_height(basis, points)
    return _move_lids(basis, points, 0.55 * excess, 0.35 * excess)


def _dress(basis: Basis, points: Array, lash_mm: float, shut: bool) -> Array:
    """Add normals, the surface that spans each eye's opening, and strips for the lashes."""
    top, bottom = points[basis.loops[:, 0][:, _UPPER]], points[basis.loops[:, 0][:, _LOWER]]
    middle = (top + bottom) / 2
    middle[..., 2] += 0.13 * np.maximum(top[..., 1] - bottom[..., 1], 0)
    along = _UPPER[:, None] / _UPPER[-1]
    length = lash_mm * np.sin(np.pi * along**1.4 * 0.88) ** 0.7
    outward = (along - 0.35) * np.array([[[1, 0, 0]], [[-1, 0, 0]]])
    upper, lower = points[basis.loops[:, 2][:, _UPPER]], points[basis.loops[:, 2][:, _LOWER]]
    upper_tips = upper + length * unit(np.add(outward, (0, -0.8 if shut else 0.28, 1)))
    lower_tips = lower + 0.5 * length * unit(np.add(outward, (0, -0.8, 1)))
    strips = np.array([top, middle, bottom, upper, upper_tips, lower, lower_tips])
    extra = strips.transpose(1, 0, 2, 3).reshape(-1, 3)
    return np.block([[points, basis.normals(points)], [extra, np.zeros_like(extra)]])


def make_head(
    rng: Random, basis: Basis, age_years: float, male: float, hair_mm: Array, variety: float
) -> Head:
    """Draw a head of an age. `hair_mm` lifts each vertex of the scalp."""
    points = _rest_shape(rng, basis, age_years, male, variety)
    points += unit(basis.smooth(basis.normals(points), 2)) * hair_mm[:, None]
    eyeball = float(np.interp(age_years, _AGES, _EYEBALL_RADIUS) * rng.normal(1, 0.035))
    rims = points[basis.loops[:, 1]]
    low, high = rims.min(1), rims.max(1)
    # At rest the upper lid covers more of the iris than the lower, and the inner corner is long.
    outer, above = rng.normal(0.535, 0.018), rng.normal(0.66, 0.05)
    centres = low + (high - low) * np.array([[outer, above, 1], [1 - outer, above, 1]])
    centres[:, 1:] = centres[:, 1:].mean(0)
    centres[:, 2] -= eyeball * 1.09 + rng.normal(0.3, 0.4)
    points -= centres.mean(0)
    lids = [_move_lids(basis, points, *shares) for shares in ((1.02, 0), (-_WIDE, 0), (0, 1))]
    # Expressions leave the lids' edges alone, so that the eyes' openness stays exact.
    free = smoothstep(1, 9, basis.lid_mm)[:, None] * np.interp(age_years, (0, 18), (0.65, 1))
    faces = [points + free * basis.morph(dict.fromkeys(u, 1.0)) for u in EXPRESSIONS.values()]
    lash_mm = rng.uniform(3.5, 8)
    shapes = [points, *lids, *faces]
    keys = np.array([_dress(basis, s, lash_mm, s is lids[0]) for s in shapes], np.float32)
    keys[1:] -= keys[0]
    temporal = rng.normal(np.interp(age_years, (0, 5), (5, 3.5)), 1.3)
    kappa = np.array([[temporal, 0], [-temporal, 0]]) + rng.normal(0, 0.7, (2, 2))
    return Head(
        keys=keys,
        eye_centres=centres - centres.mean(0),
        eyeball_mm=eyeball,
        iris_mm=float(np.interp(age_years, _AGES, _IRIS_RADIUS) * rng.normal(1, 0.04)),
        eye_height_mm=_eye_height(basis, points),
        corners=points[basis.loops[:, 2, RIM // 2]],
        kappa_deg=kappa,
    )
