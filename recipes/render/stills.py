"""Unrelated pictures of single faces, packed as compressed video shards."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from recipes.render.actor import Actor, Pose
from recipes.render.geometry import (
    Array,
    Camera,
    Random,
    angles,
    bounded_normal,
    direction,
    log_uniform,
    rotation,
)
from recipes.render.lighting import LIGHTS, light_room, make_lighting, make_room
from recipes.render.person import Person, make_person
from recipes.render.splits import SPLITS, split_identity
from recipes.render.stage import get_stage
from recipes.render.webcam import Frame, Optics, capture, encoder_options, write_video

SIZE_PX = 256
SHARD_FRAMES = 400
FRAMES_OF_PERSON = 20
_FPS = 25
_VARIETY = 1.6
_GLASSES_SHARE = 0.12  # beside those who wear them for their age
_LIGHT_SHARES = (0.42, 0.16, 0.12, 0.15, 0.15)


def _draw_angles(
    rng: Random, turned: bool
) -> tuple[tuple[float, float, float], tuple[float, float]]:
    """Draw head and gaze. The eyes' angle in the head owes nothing to the head's own."""
    width = 1.0 if rng.random() < 0.6 else 2.2
    yaw, pitch = bounded_normal(rng, 14 * width, 55), bounded_normal(rng, 10 * width, 35)
    if turned:
        yaw = rng.choice([-1, 1]) * rng.uniform(45, 125)
    head = (yaw, pitch, bounded_normal(rng, 9, 25))
    eyes = direction(bounded_normal(rng, 19, 35), bounded_normal(rng, 12, 25))
    return head, angles(rotation(*head) @ eyes)


def _draw_occluder(rng: Random, person: Person) -> tuple[str, tuple[float, float, float]]:
    young = person.age_years < 4
    shares = (0.68, 0.12, 0.09, 0.07, 0.04) if young else (0.89, 0, 0.07, 0, 0.04)
    name = str(rng.choice(["none", "dummy", "hand", "shoulder", "cover"], p=shares))
    if name == "shoulder":
        return name, (0, rng.uniform(-25, 14), rng.normal(0, 8))
    up = rng.uniform(-55, -15) if name == "hand" and rng.random() < 0.75 else rng.normal(10, 20)
    return name, (rng.normal(0, 25), up, rng.normal(0, 35))


def _draw_pose(rng: Random, person: Person, place: Array, turned: bool) -> Pose:
    head, gaze = _draw_angles(rng, turned)
    occluder, occluder_place = _draw_occluder(rng, person)
    expression = rng.random(4) * (rng.random(4) < (0.3, 0.35, 0.3, 0.15)) * (0.9, 0.4, 0.9, 0.8)
    squint = rng.normal(0, 0.28) + 0.7 * expression[0] - 0.4 * expression[2]
    if rng.random() < 0.05:  # crying
        expression, squint = rng.uniform((0, 0.3, 0, 0.7), (0.5, 0.8, 0, 1.2)), rng.uniform(0.8, 2)
    return Pose(
        place=place,
        head_deg=head,
        gaze_deg=gaze,
        focus_mm=log_uniform(rng, 350, 2500),
        blink=min(rng.uniform(0.1, 1.5), 1) if rng.random() < 0.1 else 0,
        squint=squint,
        pupil_mm=rng.uniform(1.2, 3.2),
        expression=expression,
        occluder=occluder,
        occluder_place=occluder_place,
    )


def render_still(rng: Random, actor: Actor, room: Array, turned: bool = False) -> Frame:
    """Draw one picture of a person: a crop from anywhere in a camera's view."""
    person = actor.person
    span_px, depth_mm = log_uniform(rng, 34, 108), log_uniform(rng, 330, 1300)
    focal_px = span_px * depth_mm / person.head.span_mm
    off_axis = rng.normal(0, (0.16, 0.11)) * focal_px
    camera = Camera(SIZE_PX, SIZE_PX, focal_px, (off_axis[0], off_axis[1]))
    x, y = rng.normal((SIZE_PX / 2, SIZE_PX / 2 - 8), 5)
    pose = _draw_pose(rng, person, camera.place(x, y, depth_mm), turned)
    lighting = make_lighting(rng, str(rng.choice(LIGHTS, p=_LIGHT_SHARES)), person.skin)
    top, left = rng.integers(0, np.subtract(room.shape[:2], SIZE_PX))
    picture = light_room(rng, room[top : top + SIZE_PX, left : left + SIZE_PX], lighting)
    stage = get_stage()
    stage.set(**lighting.uniforms)
    visible = stage.paint(picture, camera, actor.layers(pose, camera, 112, marked=True))
    if person.glasses and rng.random() < 0.5:
        actor.add_glare(picture, pose, camera)
    blur_px = log_uniform(rng, 0.3, 0.5 + span_px / 55)
    optics = Optics(blur_px, rng.uniform(0, 1.2) * (rng.random() < 0.5))
    row = actor.truth(pose, camera) | {"light": lighting.name, "eyes_visible": visible}
    return capture(rng, picture, optics, lighting.noise), row


def _shard_frames(
    rng: Random, split: str, first_person: int, count: int, turned: bool
) -> Iterator[Frame]:
    rooms = [make_room(rng, 640, 480) for _ in range(4)]
    for start in range(0, count, FRAMES_OF_PERSON):
        identity = split_identity(split, first_person + start // FRAMES_OF_PERSON)
        person = make_person(identity, variety=_VARIETY)
        actor = Actor(replace(person, glasses=person.glasses or rng.random() < _GLASSES_SHARE))
        for number in range(start, min(start + FRAMES_OF_PERSON, count)):
            planes, row = render_still(rng, actor, rooms[number % len(rooms)], turned)
            yield planes, row | {"time_ms": number * 1000 // _FPS}


def render_stills(
    folder: Path, split: str, count: int, seed: int = 0, turned: bool = False
) -> Iterator[Path]:
    """Write `count` pictures, and yield each shard when it is done.

    Each seed from 0 to 99 brings its own people. `turned` heads face 45 to 125° to a side.
    """
    for shard, start in enumerate(range(0, count, SHARD_FRAMES)):
        rng = np.random.default_rng([SPLITS.index(split), seed, shard, 2])
        path = folder / f"{split}-{seed}-{shard:04d}.{'webm' if shard % 4 == 3 else 'mp4'}"
        first_person = 50_000 * (seed + 1) + start // FRAMES_OF_PERSON
        options = encoder_options(path, (0.2 + shard * 0.618) % 1, stills=True)
        frames = _shard_frames(rng, split, first_person, min(SHARD_FRAMES, count - start), turned)
        write_video(path, frames, _FPS, options)
        yield path
