"""The head and neck of `anny`'s mesh with its morph targets, as plain arrays.

The model is linear, so its data files are read directly and cut down to the head once.
"""

import os
from collections import defaultdict
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from recipes.render.geometry import Array, smoothstep, unit

FEATURE_FOLDERS = ("eyes", "eyebrows", "nose", "mouth", "cheek", "chin", "head", "forehead")
MM_PER_UNIT = 100.0
_LID_MARGIN = slice(13352, 13380)
"""The vertices of the mesh along the lids' margins of the +x eye."""
RIM = 28
"""Vertices in each edge loop around an eye."""


def _data_folder() -> Path:
    return Path(str(distribution("anny").locate_file("anny/data")))


def _read_mesh() -> tuple[Array, Array, dict[str, Array]]:
    """Read vertices, texture coordinates and each group's (vertex, coordinate) quads."""
    rows: dict[str, list[list[str]]] = defaultdict(list)
    group = ""
    text = (_data_folder() / "mpfb2/3dobjs/base.obj").read_text(encoding="utf-8")
    for kind, *fields in filter(None, map(str.split, text.replace("/", " ").splitlines())):
        if kind == "g":
            group = fields[0]
        rows[group if kind == "f" else kind].append(fields)
    quads = {
        name: np.array(rows[name], int).reshape(-1, 4, 2) - 1 for name in ("body", "joint-l-eye")
    }
    return np.array(rows["v"], float) * MM_PER_UNIT, np.array(rows["vt"], float), quads


def _target_files() -> list[Path]:
    targets = _data_folder() / "mpfb2/targets"
    patterns = [f"{folder}/*.gz" for folder in FEATURE_FOLDERS]
    patterns += ["macrodetails/[ac]*.gz", "macrodetails/*averagemuscle-m*.gz"]
    files = [path for pattern in patterns for path in targets.glob(pattern)]
    return sorted([*files, *_data_folder().glob("faceunits01/targets/faceunits/*.target")])


def _below_jaw_mm(points: Array) -> Array:
    depth: Array = 645 - 0.36 * points[:, 2] - points[:, 1]
    return depth


def _eye_loops(points: Array, quads: Array, side: int) -> tuple[Array, Array]:
    """Find the socket's lining, and the lid's three loops: inner edge, margin and lash line.

    Each loop starts at the inner corner and runs along the upper lid first.
    """
    margin = points[_LID_MARGIN]
    x, y, _ = (margin - margin.mean(0)).T
    margin = margin[np.argsort(-np.arctan2(y, x))]
    margin = np.roll(margin, -margin[:, 0].argmin(), axis=0) * (side, 1, 1)
    loop = np.linalg.norm(points - margin[:, None], axis=2).argmin(1)
    edges = np.stack([quads, np.roll(quads, 1, 1)], -1).reshape(-1, 2)
    on_loop = np.isin(edges, loop)
    start, end = edges[~on_loop.any(1)].T
    graph = sparse.coo_array((np.ones(len(start)), (start, end)), shape=(len(points),) * 2)
    parts = csgraph.connected_components(graph, directed=False)[1]
    outside = parts == np.bincount(parts).argmax()
    spokes = edges[on_loop[:, 0] & ~on_loop[:, 1]]
    inward, outward = (dict(spokes[outside[spokes[:, 1]] == way]) for way in (False, True))
    loops = np.array([[inward[v] for v in loop], loop, [outward[v] for v in loop]])
    return np.setdiff1d(np.flatnonzero(parts == parts[loops[0, 0]]), loops), loops


def _build() -> dict[str, Array]:
    points, coordinates, groups = _read_mesh()
    body = groups["body"]
    on_head = (_below_jaw_mm(points) < 72) & (np.abs(points[:, 0]) < 100)
    on_head &= (points[:, 1] > 640) | (np.abs(points[:, 0]) < 72)
    quads = body[on_head[body[..., 0]].all(1), :, 0]
    eye = points[np.unique(groups["joint-l-eye"][..., 0])].mean(0)
    eyes = [_eye_loops(points, quads, side) for side in (1, -1)]
    quads = quads[~np.isin(quads, [lining for lining, _ in eyes]).any(1)]
    kept = np.unique(quads)
    uv = np.zeros((len(points), 2))
    uv[body[..., 0]] = coordinates[body[..., 1]]
    arrays = {
        "points": points[kept] - eye * (0, 1, 1),
        "quads": np.searchsorted(kept, quads),
        "loops": np.searchsorted(kept, [loops for _, loops in eyes]),
        "below_jaw_mm": _below_jaw_mm(points[kept]),
    }
    for part in ("lips", "inside-mouth", "ears"):
        mask = np.asarray(cv2.imread(str(_data_folder() / f"mpfb2/textures/mpfb_{part}.jpg"), 0))
        column, row = (uv[kept] * (len(mask) - 1)).astype(int).T
        arrays[part] = mask[::-1][row, column] / 255
    files = _target_files()
    arrays["names"] = np.array([path.name.split(".")[0] for path in files])
    arrays["targets"] = np.zeros((len(files), len(kept), 3), np.float32)
    for target, path in zip(arrays["targets"], files, strict=True):
        rows = np.loadtxt(path).reshape(-1, 4)
        moved = np.zeros_like(points)
        moved[rows[:, 0].astype(int)] = rows[:, 1:] * MM_PER_UNIT
        target[:] = moved[kept]
    return arrays


class Basis:
    """The average head, between the eyes' centres, and what is fixed by its topology."""

    def __init__(self, arrays: dict[str, Array]) -> None:
        self.points = arrays["points"]
        self.quads = arrays["quads"]
        self.loops = arrays["loops"]
        """Vertices by eye (+x first), loop and place around the eye."""
        self.below_jaw_mm = arrays["below_jaw_mm"]
        self.lips, self.mouth, self.ears = arrays["lips"], arrays["inside-mouth"], arrays["ears"]
        self.targets = dict(zip(arrays["names"].tolist(), arrays["targets"], strict=True))
        self.folded = np.column_stack([np.abs(self.points[:, 0]), self.points[:, 1:]])
        """The points with both halves of the face on the +x side."""
        self.triangles = triangulate(self.quads)
        faces = np.repeat(np.arange(len(self.quads)), 4)
        self._faces = sparse.csr_array(
            (np.ones(len(faces), np.float32), (self.quads.ravel(), faces))
        )
        neighbours = self._faces @ self._faces.T
        self._average = sparse.diags_array(1 / neighbours.sum(1)) @ neighbours
        self.lid_mm, self.upper = self._lid_coordinates()

    def _lid_coordinates(self) -> tuple[Array, Array]:
        """Give each vertex's distance from the lid's edge, and its share in the upper lid."""
        edge = self.points[self.loops[0, 1]]
        dense = np.vstack([edge + (np.roll(edge, 1, 0) - edge) * t for t in (0, 0.25, 0.5, 0.75)])
        distance = np.linalg.norm(self.folded[:, None] - dense, axis=2).min(1)
        distance[self.loops[:, 0]] = 0
        corners = edge[[0, RIM // 2]]
        height = self.points[:, 1] - np.interp(self.folded[:, 0], corners[:, 0], corners[:, 1])
        return distance, smoothstep(-0.8, 0.8, height)

    def morph(self, weights: dict[str, float]) -> Array:
        """Sum weighted morph targets."""
        total = np.zeros(self.points.shape, np.float32)
        for name, weight in weights.items():
            if weight:
                total += float(weight) * self.targets[name]
        return total

    def normals(self, points: Array) -> Array:
        """Give the vertex normals of a shape."""
        a, b, c, d = (points.take(corner, axis=0) for corner in self.quads.T)
        return unit(self._faces @ np.cross(c - a, d - b))

    def smooth(self, values: Array, passes: int) -> Array:
        """Average per-vertex values with their neighbours."""
        for _ in range(passes):
            values = self._average @ values
        return values


def triangulate(quads: Array) -> Array:
    """Cut quads in two."""
    return quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def grid_triangles(rows: int, columns: int) -> Array:
    """Triangulate a grid of vertices that is stored row by row."""
    index = np.arange(rows * columns).reshape(rows, columns)
    corners = [index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]]
    return triangulate(np.stack(corners, -1).reshape(-1, 4))


@cache
def load_basis() -> Basis:
    """Load the basis from the user's cache folder, building it on first use."""
    folder = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "lookwise"
    path = folder / f"head-basis-1-anny-{distribution('anny').version}.npz"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}.npz")
        np.savez(partial, allow_pickle=False, **_build())
        partial.replace(path)
    with np.load(path) as arrays:
        return Basis(dict(arrays))
