"""A camera's lens, in OpenCV's terms. Places in the picture are complex numbers, x + iy."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lookwise.codes.arrays import Array, Floats
from lookwise.errors import MALFORMED, InputError
from lookwise.formats.poses.layouts import FARTHEST_PX
from lookwise.room.gaze import normalised

_COEFFICIENTS = {"standard": (4, 5, 8, 12, 14), "fisheye": (4,)}
_USUAL_FOCAL = 0.7  # of the picture's length, which is a view of 71°
_FARTHEST_M = 200


@dataclass(frozen=True)
class Pinhole:
    """A camera without distortion."""

    focal: float
    centre: complex

    @classmethod
    def guessed(cls, size: tuple[float, float]) -> "Pinhole":
        """Give a usual room camera, for a picture of this width and height."""
        return cls(_USUAL_FOCAL * max(size), complex(*size) / 2)

    def rays(self, places: Array) -> Floats:
        """Give unit vectors from the camera to places: right, down and ahead, on a last axis."""
        flat = (places - self.centre) / self.focal
        return normalised(np.stack([flat.real, flat.imag, np.ones_like(flat.real)], axis=-1))


@dataclass(frozen=True)
class Placing:
    """Where a camera is: it sees a point of the room at `rotation @ point + translation`."""

    rotation: Floats
    translation: Floats
    """In metres."""

    @classmethod
    def parse(cls, content: Any) -> "Placing":
        import cv2

        rotation: Array = np.array(content["rotation"], float).ravel()
        translation = np.array(content["translation"], float).reshape(3)
        if not (np.abs([*rotation, *translation]) < _FARTHEST_M).all():
            raise ValueError("its rotation and translation are not in radians and metres")
        rotation = cv2.Rodrigues(rotation)[0] if len(rotation) == 3 else rotation.reshape(3, 3)
        is_rigid = np.allclose(rotation @ rotation.T, np.eye(3), atol=0.01)
        if not is_rigid or np.linalg.det(rotation) < 0:
            raise ValueError("its rotation stretches or mirrors")
        return cls(rotation.astype(float), translation)

    @property
    def place(self) -> Floats:
        return np.asarray(-self.translation @ self.rotation)


@dataclass(frozen=True)
class Lens:
    matrix: Floats
    distortion: Floats
    fisheye: bool
    placing: Placing | None = None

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
            is_placed = "rotation" in content or "translation" in content
            placing = Placing.parse(content) if is_placed else None
        except MALFORMED as error:
            remedy = (
                "Give OpenCV's camera_matrix and distortion, model standard or fisheye, "
                "and either both rotation and translation or neither"
            )
            raise InputError(path, f"not a lens ({error})", remedy) from error
        return cls(matrix, distortion, model == "fisheye", placing)

    def to_json(self) -> dict[str, Any]:
        numbers = {"camera_matrix": self.matrix.tolist(), "distortion": self.distortion.tolist()}
        if self.placing:
            numbers |= {name: part.tolist() for name, part in vars(self.placing).items()}
        return numbers | {"model": "fisheye" if self.fisheye else "standard"}

    @property
    def pinhole(self) -> Pinhole:
        """The camera whose picture `straighten` gives."""
        return Pinhole(float(self.matrix.diagonal()[:2].mean()), complex(*self.matrix[:2, 2]))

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
