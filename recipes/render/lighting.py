"""The light on a face, and the room behind it."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from recipes.render.geometry import Array, Random, direction, log_uniform

LIGHTS = ("normal", "side", "screen", "dim", "backlit")
_LEVELS = {
    # ambient, key, screen, the face's exposure (low, high), the room's, sensor noise
    "normal": (0.6, 0.55, 0.15, (0.65, 1.35), 0.8, 1.3),
    "side": (0.25, 1.0, 0.08, (0.65, 1.35), 0.6, 1.8),
    "screen": (0.14, 0.06, 0.9, (0.35, 1.1), 0.1, 3.0),
    "dim": (0.6, 0.45, 0.25, (0.11, 0.3), 0.15, 3.5),
    "backlit": (0.75, 0.8, 0.2, (0.15, 0.4), 0.6, 2.6),
}


@dataclass(frozen=True)
class Lighting:
    """One light setting, with the camera's response to it."""

    name: str
    uniforms: dict[str, Any]
    room_gain: Array
    """Factor on the room's 8-bit colours."""
    noise: float
    """Standard deviation of the sensor's noise, in grey levels."""


def _tint(rng: Random, spread: float, warmth: float = 0.0) -> Array:
    warm, green = rng.normal(warmth, spread), rng.normal(0, spread / 2.5)
    return np.exp([warm, green, -warm])


def make_lighting(rng: Random, name: str, skin: Array) -> Lighting:
    """Draw a light of one kind. As a webcam does, the exposure partly adapts to the skin."""
    ambient, key, screen, exposures, room, noise = _LEVELS[name]
    adaptation = rng.uniform(0.35, 0.65) if name in ("dim", "backlit") else rng.uniform(0.05, 0.4)
    exposure = log_uniform(rng, *exposures) * (0.42 / skin.mean()) ** adaptation
    balance = _tint(rng, 0.2 if name in ("dim", "backlit") else 0.11, -0.03)
    yaws = {"side": (50, 95), "backlit": (110, 160)}.get(name, (0, 55))
    pitch = rng.uniform(-5, 35) if name in ("side", "backlit") else rng.uniform(0, 65)
    gains = rng.uniform(0.6, 1.4, 3) * (ambient, key, screen) * exposure
    veil = rng.uniform(0.002, 0.014) if name == "backlit" else log_uniform(rng, 0.0002, 0.005)
    uniforms = {
        "ambient_colour": gains[0] * balance,
        "key_colour": gains[1] * balance * _tint(rng, 0.08, 0.03),
        "screen_colour": gains[2] * balance * _tint(rng, 0.12, -0.12),
        "key_direction": direction(rng.uniform(*yaws) * rng.choice([-1, 1]), pitch),
        "screen_direction": direction(rng.normal(0, 12), rng.normal(-6, 10)),
        "veil": veil * balance * _tint(rng, 0.15),
        "overhead": rng.uniform(0.1, 0.55),
        "socket_shade": 0.7 * rng.random() ** 2,
        "contrast": rng.uniform(0, 0.6),
        "saturation": rng.uniform(0.65, 1.1),
        "glint_gain": rng.uniform(0, 1, 2) ** 2 * (8, 14) * (rng.random() > 0.12),
        "glint_mm": rng.uniform(0.35, 1.0, 2),
        "cornea_sheen": rng.uniform(0, 0.2) ** 2,
    }
    room_gain = np.sqrt(room * rng.uniform(0.6, 1.4) * balance)
    return Lighting(name, uniforms, room_gain, noise * log_uniform(rng, 0.3, 1.4))


def _clutter(rng: Random, picture: Array) -> None:
    """Draw one thing: furniture, a framed picture, a shelf, a lamp or a plant."""
    height, width = picture.shape[:2]
    place = rng.random(2) * (width, height)
    size = np.array([log_uniform(rng, 0.03, 0.35), log_uniform(rng, 0.03, 0.35)]) * width
    colour = np.clip(rng.uniform(25, 225) + rng.normal(0, rng.uniform(4, 32), 3), 0, 255)
    kind = rng.random()
    if kind < 0.65:
        box = cv2.boxPoints((tuple(place), tuple(size), rng.normal(0, 4))).astype(np.int32)
        cv2.fillPoly(picture, [box], colour.tolist(), cv2.LINE_AA)
        edge = (colour * rng.uniform(0.4, 1.3)).tolist()
        cv2.polylines(picture, [box], True, edge, int(rng.integers(1, 7)), cv2.LINE_AA)
        return
    for _ in range(1 if kind < 0.85 else 25):
        leaf = size * (0.6 if kind < 0.85 else 0.2)
        oval = (tuple(place + rng.normal(0, 0.25, 2) * size), tuple(leaf), rng.uniform(0, 180))
        cv2.ellipse(picture, oval, (colour * rng.uniform(0.6, 1.1)).tolist(), -1, cv2.LINE_AA)


def make_room(rng: Random, width: int, height: int, things: int = 40) -> Array:
    """Draw a cluttered, evenly lit room as 8-bit RGB."""
    wall = np.clip(rng.uniform(130, 225) + rng.normal(0, 12, 3), 0, 255)
    picture = np.full((height, width, 3), wall, np.uint8)
    for _ in range(rng.integers(things // 5, things + 1)):
        _clutter(rng, picture)
    shade = np.ones((height, width), np.float32)
    for cells, spread in ((4, 0.14), (14, 0.04), (90, 0.025)):
        coarse = rng.normal(1, spread, (cells, cells)).astype(np.float32)
        shade *= cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
    shaded = np.clip(picture * shade[..., None], 0, 255).astype(np.uint8)
    return cv2.GaussianBlur(shaded, (0, 0), rng.uniform(0.6, 2))


def light_room(rng: Random, room: Array, lighting: Lighting) -> Array:
    """Expose a room, with a glaring window if the light comes from behind."""
    lit: Array = cv2.transform(room, np.diag(lighting.room_gain))
    if lighting.name == "backlit":
        window = np.zeros((48, 64), np.uint8)
        left, top = rng.integers(0, 46), rng.integers(0, 10)
        window[top : top + rng.integers(18, 40), left : left + rng.integers(12, 36)] = 255
        glare = cv2.addWeighted(window, 0.85, cv2.GaussianBlur(window, (0, 0), 4), 0.6, 0)
        lit = cv2.add(lit, cv2.cvtColor(cv2.resize(glare, room.shape[1::-1]), cv2.COLOR_GRAY2RGB))
    return lit
