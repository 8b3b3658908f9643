"""Draws layers onto a picture with OpenGL, touching only the pixels that each one covers."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import moderngl
import numpy as np

from recipes.render.geometry import Array, Camera

_NEAR_MM = 50.0
"""The near plane, as in common.glsl. There is no far plane."""
_SELF_COVER_MM = 11.0
"""A surface this far in front of an eye hides it: further than a shut lid."""
_PROGRAMS = {"skin": "skin", "eye": "strip", "lash": "strip", "prop": "prop"}


@dataclass(frozen=True)
class Layer:
    """Things that share a depth buffer. Later layers cover earlier ones."""

    draw: Callable[[], None]
    outline: Array
    """Points whose bounding box in the picture holds the layer."""
    samples: float = 1.0
    """Samples for each pixel, along each axis."""
    eyes: Array | None = None
    """The fronts of the eyes whose visibility is wanted."""


def _noise_texture() -> Array:
    rng, size = np.random.default_rng(0), 256
    down, across = np.meshgrid(np.fft.fftfreq(size), np.fft.fftfreq(size), indexing="ij")
    channels = []
    for wide, tall in ((1, 1), (5, 5), (0.8, 14), (2.5, 0.8)):
        blur = np.exp(-20 * ((across * wide) ** 2 + (down * tall) ** 2))
        field = np.fft.ifft2(np.fft.fft2(rng.normal(size=(size, size))) * blur).real
        channels.append(128 + 45 * field / field.std())
    return np.clip(np.stack(channels, -1), 0, 255).astype(np.uint8)


class Stage:
    """The OpenGL context and its shader programs."""

    def __init__(self) -> None:
        settings: dict[str, Any] = {"backend": "egl"}
        self.gl = moderngl.create_context(standalone=True, **settings)
        self.gl.gc_mode = "auto"
        sources = {
            path.name: path.read_text(encoding="utf-8")
            for path in Path(__file__).with_name("shaders").iterdir()
        }
        self.programs = {
            name: self.gl.program(
                vertex_shader=sources["common.glsl"] + sources[f"{vertex}.vert"],
                fragment_shader=sources["common.glsl"] + sources[f"{name}.frag"],
            )
            for name, vertex in _PROGRAMS.items()
        }
        self._uniforms: dict[str, list[Any]] = {}
        for program in self.programs.values():
            for name in program:
                if isinstance(program[name], moderngl.Uniform):
                    self._uniforms.setdefault(name, []).append(program[name])
        self._noise = self.gl.texture((256, 256), 4, _noise_texture().tobytes())
        self._noise.use()
        self._canvases: dict[tuple[int, int], moderngl.Framebuffer] = {}
        self.gl.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA

    def set(self, **values: Any) -> None:
        """Set uniforms in every program that has them."""
        for name, value in values.items():
            data = np.asarray(value, np.float32).tobytes("F")
            for uniform in self._uniforms[name]:
                uniform.write(data)

    def paint(self, picture: Array, camera: Camera, layers: list[Layer]) -> int:
        """Draw layers onto an RGB picture, and count the marked eyes that stay visible."""
        visible: list[tuple[int, int]] = []
        for layer in layers:
            pixels = camera.project(np.minimum(layer.outline, (np.inf, np.inf, -_NEAR_MM)))
            left, top = np.maximum(pixels.min(0) - 2, 0).astype(int).tolist()
            right, bottom = np.minimum(pixels.max(0) + 3, picture.shape[1::-1]).astype(int).tolist()
            if right <= left or bottom <= top:
                continue
            colour, seen = self._draw(camera, layer, (left, top, right - left, bottom - top))
            visible = seen + [
                (x, y)
                for x, y in visible
                if not (left <= x < right and top <= y < bottom)
                or colour[y - top, x - left, 3] < 128
            ]
            region = picture[top:bottom, left:right]
            clear = cv2.cvtColor(255 - cv2.extractChannel(colour, 3), cv2.COLOR_GRAY2RGB)
            behind = cv2.multiply(region, clear, scale=1 / 255)
            region[:] = cv2.add(behind, cv2.cvtColor(colour, cv2.COLOR_RGBA2RGB))
        return len(visible)

    def _canvas(self, width: int, height: int) -> moderngl.Framebuffer:
        """Give a canvas that is barely large enough, since all of it gets cleared."""
        size = (math.ceil(width / 64) * 64, math.ceil(height / 64) * 64)
        if size not in self._canvases:
            self._canvases[size] = self.gl.simple_framebuffer(size)
        return self._canvases[size]

    def _draw(
        self, camera: Camera, layer: Layer, box: tuple[int, int, int, int]
    ) -> tuple[Array, list[tuple[int, int]]]:
        """Give the layer's premultiplied RGBA within a box, and the pixels of unhidden eyes."""
        corner, size = np.array(box[:2]) - 0.5, np.array(box[2:])
        width, height = round(box[2] * layer.samples), round(box[3] * layer.samples)
        canvas = self._canvas(width, height)
        canvas.viewport = (0, 0, width, height)
        canvas.use()
        canvas.clear()
        # Drawn upside down, so that rows are read back from the top.
        scale = 2 * camera.focal_px / size * (1, -1)
        self.set(lens=[*scale, *(2 * (camera.centre - corner) / size - 1)])
        self.gl.front_face = "cw"
        layer.draw()
        colour = np.empty((height, width, 4), np.uint8)
        canvas.read_into(colour, (0, 0, width, height), components=4)
        seen = []
        for eye in () if layer.eyes is None else layer.eyes:
            pixel = camera.project(eye)
            x, y = np.floor((pixel - corner) / size * (width, height)).astype(int).tolist()
            if 0 <= x < width and 0 <= y < height:
                stored = np.frombuffer(canvas.read((x, y, 1, 1), 1, -1, dtype="f4"), np.float32)
                if (1 - stored[0]) * (-eye[2] - _SELF_COVER_MM) < _NEAR_MM:
                    seen.append((round(pixel[0]), round(pixel[1])))
        if layer.samples > 2:
            doubled: Array = cv2.resize(colour, (2 * box[2], 2 * box[3]))
            colour = doubled
        return cv2.resize(colour, box[2:]), seen


@cache
def get_stage() -> Stage:
    """Give the process's one stage."""
    return Stage()
