"""A camera's lens, in OpenCV's terms. Places in the picture are complex numbers, x + iy."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lookwise.codes.arrays import Array, Floats
from lookwise.errors import MALFORMED, InputError
from lookwise.formats.poses.layouts import FARTHEST_PX

_COEFFICIENTS = {"standard": (4, 5, 8, 12, 14), "fisheye": (4,)}


@dataclass(frozen=True)
class Lens:
    matrix: Floats
    distortion: Floats
    fisheye: bool

    @classmethod
    def parse(cls, content: Any, path: Path) -> "Lens":
        try:
            matrix = np.array(content["camera_matrix"], float).reshape(3, 3)
            distortion = np.array(content["distortion"], float).ravel()
            model = content.get("model", "standard").lower()
            if len(distortion) not in _COEFFICIENTS[model]:
                raise ValueError(f"{len(distortion)} distortion coefficients")
            if not (np.abs([*matrix.flat, *distortion]) < FARTHEST_PX).all():
                raise ValueError("its numbers are not those of a camera")
            if (
                not np.allclose(matrix[2], (0, 0, 1))
                or matrix[1, 0]
                or min(matrix.diagonal()[:2]) <= 2
            ):
                raise ValueError(
                    "its matrix is not [[fx, 0, cx], [0, fy, cy], [0, 0, 1]] in pixels"
                )
        except MALFORMED as error:
            remedy = "Give OpenCV's camera_matrix and distortion, and model standard or fisheye"
            raise InputError(path, f"not a lens ({error})", remedy) from error
        return cls(matrix, distortion, model == "fisheye")

    def to_json(self) -> dict[str, Any]:
        numbers = {"camera_matrix": self.matrix.tolist(), "distortion": self.distortion.tolist()}
        return numbers | {"model": "fisheye" if self.fisheye else "standard"}

    def straighten(self, places: Array) -> Array:
        """Give the places that a lens without distortion would show."""
        import cv2

        if not places.size:
            return places
        pairs = np.stack([places.real, places.imag], axis=-1).reshape(-1, 1, 2).astype(float)
        known = pairs, self.matrix, self.distortion
        if self.fisheye:
            straight = cv2.fisheye.undistortPoints(*known, P=self.matrix)
        else:
            until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 1e-4)
            straight = cv2.undistortImagePoints(*known, None, until)
        return np.asarray((straight @ [1, 1j]).reshape(places.shape))

    def bend(self, places: Array) -> Array:
        """Undo `straighten`."""
        import cv2

        if not places.size:
            return places
        rays = np.column_stack([places.real, places.imag, np.ones(len(places))])
        rays = (rays @ np.linalg.inv(self.matrix).T)[:, None]
        project = cv2.fisheye.projectPoints if self.fisheye else cv2.projectPoints
        still = np.zeros(3)
        # In pieces, since OpenCV also returns 30 derivatives for each point.
        pieces = np.array_split(rays, len(rays) // 20_000 + 1)
        bent = [project(piece, still, still, self.matrix, self.distortion)[0] for piece in pieces]
        return np.asarray(np.concatenate(bent)[:, 0] @ [1, 1j])
