"""Calibrated cameras in one space: who is who, where each head is, and one gaze from all views."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Array, Floats, Ints
from lookwise.room.gaze import CONE_IN_SPREADS, normalised
from lookwise.room.lens import Placing
from lookwise.room.targets import Scene

_SAME_MOMENT_MS = 100
_SAME_HEAD_M = 0.3  # how far two cameras' rays may pass each other
_MOST_SIZE_RATIO = 1.8  # between where they meet, and the distance that a head's size gives
_SAMPLES = 50
_WEIGHT_OF_SIZE = 0.002  # that distance decides only where the rays are parallel


@dataclass(frozen=True)
class View:
    """One camera's scene. Its vectors are in the room's axes."""

    scene: Scene
    time_ms: Floats
    """Of each row, on the cameras' common clock."""
    placing: Placing

    @cached_property
    def _own_rays(self) -> Floats:
        return self.scene.pinhole.rays(self.scene.figures.place)

    @cached_property
    def rays(self) -> Floats:
        return np.asarray(self._own_rays @ self.placing.rotation)

    @cached_property
    def gaze(self) -> Floats:
        return np.asarray(tilted(self.scene.figures.gaze, self._own_rays) @ self.placing.rotation)

    def as_own(self, gaze: Floats) -> Floats:
        """Give a gaze for each row as this camera's figures hold it."""
        return tilted(gaze @ self.placing.rotation.T, self._own_rays * (-1, -1, 1))

    @cached_property
    def seen_rows(self) -> list[Ints]:
        """For each person, the rows in which they are seen."""
        rows = np.flatnonzero(self.scene.figures.seen)
        rows = rows[np.argsort(self.scene.person[rows], kind="stable")]
        people = np.arange(1, len(self.scene.people))
        return np.split(rows, self.scene.person[rows].searchsorted(people))

    def rows_at(self, person: int, time_ms: Floats) -> tuple[Ints, Ints]:
        """Give the places of the times at which a person is seen here, and their rows then."""
        rows = self.seen_rows[person]
        own = self.time_ms[rows]
        nearest = ((own[1:] + own[:-1]) / 2).searchsorted(time_ms)
        (close,) = np.nonzero(np.abs(own[nearest] - time_ms) <= _SAME_MOMENT_MS)
        return close, rows[nearest[close]]


def tilted(vectors: Floats, rays: Floats) -> Floats:
    """Turn vectors by the least rotation that takes the camera's axis to each ray."""
    halfway = rays + np.array([0, 0, 1])
    along = (vectors * halfway).sum(axis=1) / halfway[:, 2]
    return np.asarray(vectors - along[:, None] * halfway + 2 * vectors[:, 2:] * rays)


def shared_names(views: Sequence[View], names: Sequence[Sequence[str]]) -> list[list[str]]:
    """Give people whom two cameras see at one place the same name. Each view's are in `names`.

    A name that the user gave is kept and wins, and nobody is two people of one camera at once.
    """
    members = [(v, p) for v, view in enumerate(views) for p in range(len(view.scene.people))]
    groups: dict[str, list[tuple[int, int]]] = {}
    for v, p in members:
        groups.setdefault(names[v][p], []).append((v, p))
    shared = [list(own) for own in names]
    misses = [
        (miss, (a, p), (b, q))
        for a, b in combinations(range(len(views)), 2)
        for p, q in product(range(len(names[a])), range(len(names[b])))
        if (miss := _miss_m(views[a], p, views[b], q)) < _SAME_HEAD_M
    ]
    for _, *pair in sorted(misses):
        labels = [shared[v][p] for v, p in pair]
        are_named = [
            any(not views[v].scene.people[p].isdecimal() for v, p in groups[n]) for n in labels
        ]
        kept, dropped = labels[::-1] if are_named[1] else labels
        clashes = (
            v == w and len(views[v].rows_at(p, views[v].time_ms[views[v].seen_rows[q]])[0])
            for (v, p), (w, q) in product(groups[kept], groups[dropped])
        )
        if kept != dropped and not all(are_named) and not any(clashes):
            for v, p in groups[dropped]:
                shared[v][p] = kept
            groups[kept] += groups.pop(dropped)
    return shared


def _miss_m(one: View, person: int, other: View, other_person: int) -> float:
    """Give how far the rays to two heads usually miss each other. Infinite if they cannot meet."""
    rows = one.seen_rows[person]
    found, others = other.rows_at(other_person, one.time_ms[rows])
    if not len(found):
        return np.inf
    picked = np.linspace(0, len(found) - 1, _SAMPLES).astype(int)
    pairs = (one, rows[found[picked]]), (other, others[picked])
    matrices, sides = zip(*(_equations(*pair) for pair in pairs), strict=True)
    point = _solved(np.add(*matrices), np.add(*sides))
    miss = np.zeros(len(point))
    for view, own in pairs:
        line = point - view.placing.place
        ratio = (line * view.rays[own]).sum(axis=1) / view.scene.distance[own]
        fits = (ratio > 1 / _MOST_SIZE_RATIO) & (ratio < _MOST_SIZE_RATIO)
        miss += np.where(fits, np.linalg.norm(np.cross(line, view.rays[own]), axis=1), np.inf)
    return float(np.sort(miss)[len(miss) // 2])


def _equations(view: View, rows: Ints) -> tuple[Array, Floats]:
    """Give each row's part of the least-squares equations for the point on all rays."""
    rays = view.rays[rows]
    matrices = np.eye(3) - (1 - _WEIGHT_OF_SIZE) * rays[:, :, None] * rays[:, None]
    by_size = view.placing.place + rays * view.scene.distance[rows, None]
    return matrices, np.einsum("rij,rj->ri", matrices, by_size)


def _solved(matrices: Array, sides: Floats) -> Floats:
    return np.asarray(np.linalg.solve(matrices, sides[..., None])[..., 0])


def combine(
    views: Sequence[View], names: Sequence[Sequence[str]]
) -> tuple[list[Scene], pd.DataFrame]:
    """Give each scene with what all cameras know of its people, and the table `gaze3d.csv`."""
    scenes, tables = zip(
        *(_combined(place, views, names) for place in range(len(views))), strict=True
    )
    table = pd.concat(tables).sort_values("time_ms", kind="stable", ignore_index=True)
    return list(scenes), table


def _combined(
    place: int, views: Sequence[View], names: Sequence[Sequence[str]]
) -> tuple[Scene, pd.DataFrame]:
    """Give one camera's scene, and the rows of the table that no earlier camera has."""
    view = views[place]
    figures, count = view.scene.figures, len(view.time_ms)
    matrices, sides = _equations(view, np.arange(count))
    pull, weight = _pull(view, np.arange(count))
    cameras, is_listed = figures.seen.astype(int), ~figures.seen
    for number, other in enumerate(views):
        pairs = product(enumerate(names[place]), enumerate(names[number]))
        for (person, name), (other_person, other_name) in pairs:
            if number == place or name != other_name:
                continue
            rows = view.seen_rows[person]
            found, others = other.rows_at(other_person, view.time_ms[rows])
            parts = *_equations(other, others), *_pull(other, others), 1
            for total, part in zip((matrices, sides, pull, weight, cameras), parts, strict=True):
                total[rows[found]] += part
            is_listed[rows[found]] |= number < place

    heads, weight = _solved(matrices, sides), np.where(weight > 0, weight, np.nan)
    gaze = normalised(pull / weight[:, None])
    discord = 2 * np.maximum(1 - np.linalg.norm(pull, axis=1) / weight, 0)
    spread = np.sqrt(1 / weight + discord / 2).astype(np.float32)
    is_shared = cameras > 1
    figures = replace(
        figures,
        gaze=view.as_own(gaze).astype(np.float32),
        spread=spread,
        across=np.where(is_shared, np.fmin(spread, figures.across), figures.across),
    )
    distance = np.linalg.norm(heads - view.placing.place, axis=1)
    scene = replace(view.scene, figures=figures, triangulated=np.where(is_shared, distance, np.nan))
    columns = {
        "time_ms": view.time_ms.round(3),
        "person": np.array(names[place], object)[scene.person],
        **{f"head_{axis}_m": part for axis, part in zip("xyz", heads.round(3).T, strict=True)},
        **{f"gaze_{axis}": part for axis, part in zip("xyz", gaze.round(4).T, strict=True)},
        "cone90_3d_deg": np.degrees(CONE_IN_SPREADS * spread).clip(max=180).round(1),
        "cameras": cameras,
    }
    return scene, pd.DataFrame(columns)[~is_listed]


def _pull(view: View, rows: Ints) -> tuple[Floats, Floats]:
    """Give each row's gaze times its weight, and that weight, which is 0 without a gaze."""
    figures = view.scene.figures
    weight = np.where(figures.has_gaze[rows], figures.spread[rows].astype(float) ** -2, 0)
    return np.nan_to_num(view.gaze[rows]) * weight[:, None], weight
