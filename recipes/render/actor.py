"""A person on the stage: from a pose to layers, and to that pose's truth."""

import itertools
from dataclasses import dataclass, field
from functools import cache, cached_property

import cv2
import moderngl
import numpy as np

from recipes.render import props
from recipes.render.basis import grid_triangles, load_basis
from recipes.render.geometry import Array, Camera, angles, direction, rotation, sight_axes
from recipes.render.head import EXPRESSIONS, LID_COLUMNS
from recipes.render.person import Person
from recipes.render.stage import Layer, get_stage

_SOLID = moderngl.DEPTH_TEST | moderngl.CULL_FACE
_STRIPS = 7
"""Rows of vertices for each eye: three across its opening, and two for each lid's lashes."""


@dataclass(frozen=True)
class Pose:
    """One moment of a person. Angles are from the line between the face and the camera."""

    place: Array
    """The point midway between the eyeballs' centres."""
    head_deg: tuple[float, float, float]
    """Yaw, pitch and roll."""
    gaze_deg: tuple[float, float]
    focus_mm: float = 600.0
    blink: float = 0.0
    squint: float = 0.0
    """Negative for wide eyes."""
    pupil_mm: float = 2.0
    """The pupil's radius."""
    expression: Array = field(default_factory=lambda: np.zeros(len(EXPRESSIONS)))
    occluder: str = "none"
    """One of none, dummy, shoulder, hand (the person's own) and cover (a large hand)."""
    occluder_place: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Right and up from its usual place in mm, and its roll in degrees."""

    @cached_property
    def axes(self) -> Array:
        """The axes that the angles are measured in."""
        return sight_axes(self.place)

    @cached_property
    def turn(self) -> Array:
        """The head's rotation."""
        turn: Array = self.axes @ rotation(*self.head_deg)
        return turn

    @cached_property
    def gaze(self) -> Array:
        """The direction of gaze, in the camera's axes."""
        gaze: Array = self.axes @ direction(*self.gaze_deg)
        return gaze

    @cached_property
    def lids(self) -> tuple[float, float]:
        """How far the upper and the lower lid have closed, as shares of the eye's height."""
        pitch = angles(self.gaze @ self.turn)[1]
        upper = -pitch * (0.018 if pitch < 0 else 0.014) + 0.22 * self.squint
        lower = pitch * 0.0055 + 0.2 * max(self.squint, 0)
        lower += self.blink * (0.08 - lower) * 0.6
        return min(upper + self.blink * (1 - lower - upper), 1 - lower), lower

    @property
    def openness(self) -> float:
        """The gap between the lids, as a share of this person's gap at rest."""
        return max(1 - sum(self.lids), 0)


def _box(points: Array) -> Array:
    return np.array(list(itertools.product(*zip(points.min(0), points.max(0), strict=True))))


def _buffer(values: Array, kind: type = np.float32) -> moderngl.Buffer:
    return get_stage().gl.buffer(np.ascontiguousarray(values, kind))


class _Prop:
    def __init__(self, vertices: Array) -> None:
        stage = get_stage()
        content = [(_buffer(vertices), "3f 3f 3f f", "point", "normal", "colour", "pattern")]
        self.mesh = stage.gl.vertex_array(stage.programs["prop"], content)
        self.outline = vertices[::6, :3]

    def layer(self, turn: Array, place: Array) -> Layer:
        def draw() -> None:
            get_stage().set(turn=turn, place=place)
            get_stage().gl.enable_only(_SOLID)
            self.mesh.render()

        return Layer(draw, self.outline @ turn.T + place)


class _HeadMeshes:
    """The buffers that all heads share."""

    def __init__(self) -> None:
        basis, stage = load_basis(), get_stage()
        count = len(basis.points)
        total = count + 2 * _STRIPS * LID_COLUMNS
        self.shape, self.paint = _buffer(np.zeros((total, 6))), _buffer(np.zeros((count, 6)))
        fixed = np.column_stack([basis.points, basis.lid_mm, basis.upper, basis.below_jaw_mm])
        self.skin = stage.gl.vertex_array(
            stage.programs["skin"],
            [
                (self.shape, "3f 3f", "point", "normal"),
                (self.paint, "3f f f f", "colour", "gloss", "open", "hairline"),
                (_buffer(fixed), "3f f f f", "average", "lid_mm", "upper", "below_jaw"),
            ],
            _buffer(basis.triangles, np.int32),
        )
        rim = basis.points[basis.loops[0, 0]]
        gap = np.abs(rim[:LID_COLUMNS, 1] - rim[-np.arange(LID_COLUMNS), 1])
        strips = np.zeros((_STRIPS, LID_COLUMNS, 3))
        strips[..., 0] = (rim[:LID_COLUMNS, 0] - rim[0, 0]) / np.ptp(rim[:, 0])
        strips[..., 1] = np.array([0, 0.5, 1, 0, 1, 0, 1])[:, None]
        strips[:3, :, 2], strips[3:5, :, 2], strips[5:, :, 2] = gap / gap.max(), 1, 0.4
        coordinates = _buffer(np.vstack([np.zeros((count, 3)), *strips, *strips]))
        content = [(self.shape, "3f 12x", "point"), (coordinates, "3f", "strip")]

        def mesh(program: str, first_rows: list[int], rows: int) -> moderngl.VertexArray:
            grids = [grid_triangles(rows, LID_COLUMNS) + r * LID_COLUMNS for r in first_rows]
            indices = _buffer(np.vstack(grids) + count, np.int32)
            return stage.gl.vertex_array(stage.programs[program], content, indices)

        self.eyes = [mesh("eye", [first], 3) for first in (0, _STRIPS)]
        self.lashes = mesh("lash", [5, _STRIPS + 5, 3, _STRIPS + 3], 2)


_head_meshes = cache(_HeadMeshes)


class Actor:
    """A person with their props, ready to draw."""

    def __init__(self, person: Person) -> None:
        self.person = person
        self._paint = person.paint.astype(np.float32)
        self._neck, self._mouth = props.neck_place(person), props.mouth_place(person)
        self._outline = person.head.keys[0, ::5, :3] * 1.08
        self._props: dict[str, _Prop] = {}

    def _prop(self, name: str) -> _Prop:
        if name not in self._props:
            person = self.person
            rng = np.random.default_rng([person.identity, *name.encode()])
            own_size = float(np.interp(person.age_years, (0, 2, 18), (0.45, 0.6, 1)))
            makers = {
                "torso": lambda: props.torso(rng, person),
                "hair": lambda: props.long_hair(person),
                "glasses": lambda: props.glasses(rng, person),
                "dummy": lambda: props.dummy(rng, person),
                "shoulder": lambda: props.shoulder(rng),
                "hand": lambda: props.hand(rng, person, own_size, rng.uniform(3, 18)),
                "cover": lambda: props.hand(rng, person, 1.45 * person.head.size, 1),
            }
            self._props[name] = _Prop(makers[name]())
        return self._props[name]

    def layers(self, pose: Pose, camera: Camera, detail_px: float, marked: bool) -> list[Layer]:
        """Give the layers of a pose, with about `detail_px` samples between the eye corners.

        `marked` eyes are the ones with truth: their visibility is counted, and their edges smooth.
        """
        person, head = self.person, self.person.head
        yaw, pitch, roll = pose.head_deg
        body = rotation(0.45 * yaw, 0.1 * pitch, 0.3 * roll)
        neck = pose.place + pose.axes @ rotation(yaw, 0.6 * pitch, 0.7 * roll) @ self._neck
        neck_place = neck - body @ self._neck
        wanted = detail_px * -pose.place[2] / (head.span_mm * camera.focal_px)
        samples = float(np.clip(round(wanted * 2) / 2, 1.5 if marked else 1, 3))
        worn = ["glasses"] * person.glasses + ["dummy"] * (pose.occluder == "dummy")
        worn += ["hair"] * (person.long_hair_mm > 0)
        extras = [self._prop(name).layer(pose.turn, pose.place) for name in worn]
        torso = self._prop("torso").layer(body, neck)

        def draw_torso() -> None:
            get_stage().set(**person.uniforms)
            torso.draw()

        def draw_head() -> None:
            get_stage().set(**person.uniforms, neck_turn=body, neck_place=neck_place)
            for extra in extras:
                extra.draw()
            self._draw_head(pose, -pose.place[2] / camera.focal_px / samples)

        outline = [self._outline @ pose.turn.T + pose.place, *(e.outline for e in extras)]
        outline.append(neck + 55 * head.size * _box(np.array([[-1, -0.8, 0], [1, 0, 0.5]])))
        fronts = (head.eye_centres + np.array([0, 0, head.eyeball_mm])) @ pose.turn.T + pose.place
        return [
            Layer(draw_torso, torso.outline),
            Layer(draw_head, np.vstack(outline), samples, fronts if marked else None),
            *self._occluders(pose),
        ]

    def _occluders(self, pose: Pose) -> list[Layer]:
        if pose.occluder in ("none", "dummy"):
            return []
        right, up, roll = pose.occluder_place
        anchor = np.array([0, 0, 15]) if pose.occluder == "cover" else self._mouth
        place = pose.place + pose.turn @ anchor + pose.axes @ (right, up, 35)
        return [self._prop(pose.occluder).layer(pose.axes @ rotation(0, 0, roll), place)]

    def _draw_head(self, pose: Pose, sample_mm: float) -> None:
        stage, meshes, head = get_stage(), _head_meshes(), self.person.head
        meshes.shape.write(head.shape(*pose.lids, pose.expression))
        meshes.paint.write(self._paint)
        stage.set(turn=pose.turn, place=pose.place, sample_mm=sample_mm, pupil_mm=pose.pupil_mm)
        stage.set(eyeball_mm=head.eyeball_mm, iris_mm=head.iris_mm)
        stage.set(gap_mm=head.eye_height_mm * pose.openness)
        stage.gl.enable_only(_SOLID)
        meshes.skin.render()
        stage.gl.enable_only(moderngl.DEPTH_TEST)
        target = pose.gaze @ pose.turn * pose.focus_mm
        for eye, side in enumerate((1, -1)):
            centre = head.eye_centres[eye]
            turn = pose.turn @ rotation(*angles(target - centre)) @ rotation(*head.kappa_deg[eye])
            stage.set(eye_centre=pose.turn @ centre + pose.place, eye_turn=turn, side=side)
            meshes.eyes[eye].render()
        stage.gl.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND)
        meshes.lashes.render()

    def add_glare(self, picture: Array, pose: Pose, camera: Camera) -> None:
        """Paint a screen's reflection on each lens. It slides over them as the head turns."""
        rng, head = np.random.default_rng([self.person.identity, 8]), self.person.head
        slide_mm = rng.normal(0, 5, 2) - 0.6 * np.array(pose.head_deg[:2])
        if np.abs(slide_mm).max() > 16:
            return
        outline_mm = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * rng.uniform((4, 3), (11, 7))
        on_lens = np.column_stack([outline_mm + slide_mm, np.full(4, head.eyeball_mm + 13)])
        glare = np.zeros_like(picture)
        for centre in head.eye_centres:
            corners = camera.project((centre + on_lens) @ pose.turn.T + pose.place)
            cv2.fillConvexPoly(glare, corners.round().astype(np.int32), (255, 255, 255))
        beneath = np.mean(cv2.mean(picture, glare[..., 0].copy())[:3])
        strength = rng.uniform(0.1, 0.7) * beneath / 255
        cv2.addWeighted(picture, 1, cv2.blur(glare, (3, 3)), strength, 0, dst=picture)

    def eye_pixels(self, pose: Pose, camera: Camera) -> Array:
        """Give the pixels of the two outer eye corners."""
        return camera.project(self.person.head.corners @ pose.turn.T + pose.place)

    def truth(self, pose: Pose, camera: Camera) -> dict[str, object]:
        """Give the columns of truth that a pose fixes."""
        corners = self.eye_pixels(pose, camera)
        return {
            "identity": self.person.identity,
            "age_years": self.person.age_years,
            "skin_group": self.person.skin_group,
            "occluder": pose.occluder,
            "gaze_yaw_deg": pose.gaze_deg[0],
            "gaze_pitch_deg": pose.gaze_deg[1],
            "head_yaw_deg": pose.head_deg[0],
            "head_pitch_deg": pose.head_deg[1],
            "head_roll_deg": pose.head_deg[2],
            "eye_openness": min(pose.openness, 1.0),
            "eye_x": corners[:, 0].mean(),
            "eye_y": corners[:, 1].mean(),
            "eye_span_px": np.linalg.norm(corners[0] - corners[1]),
        }
