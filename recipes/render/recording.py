"""One webcam recording of a participant who follows a given schedule of looks."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from recipes.render.actor import Actor, Pose
from recipes.render.geometry import Array, Camera, Random, rotation, smoothstep
from recipes.render.lighting import light_room, make_lighting, make_room
from recipes.render.motion import Habits, Screen, animate, wander
from recipes.render.person import make_person
from recipes.render.schedule import SIDES, Schedule, check_schedule, draw_schedule
from recipes.render.stage import get_stage
from recipes.render.webcam import Frame, Optics, capture, encoder_options, write_video

_ADULT_IDENTITY_OFFSET = 25_000
_REFERENCE_WIDTH_PX = 640


@dataclass(frozen=True)
class Setup:
    """The conditions of a recording. recipes/README.md describes each."""

    size: tuple[int, int] = (640, 480)
    fps: float = 15.0
    variable_rate: bool = False
    mirrored: bool = False
    place: tuple[float, float] = (0.5, 0.5)
    distance_mm: float = 550.0
    lens_deg: float = 62.0
    side_deg: float = 12.0
    screen_shift: tuple[float, float] = (0.0, 0.0)
    age_years: float = 1.0
    skin_group: int | None = None
    light: str = "normal"
    occluder: str = "none"
    covers: int = 0
    adult: bool = False
    glasses: bool = False
    variety: float = 1.0
    blur_px: float = 0.6
    loss: float = 0.3
    clutter: int = 40
    habits: Habits = field(default_factory=Habits)

    @property
    def camera(self) -> Camera:
        """The camera of this size and lens."""
        return Camera(*self.size, self.size[0] / 2 / np.tan(np.radians(self.lens_deg / 2)))


def _frame_times(rng: Random, setup: Setup, duration_ms: float) -> Array:
    steps = np.full(int(duration_ms * setup.fps / 1000) + 2, 1000 / setup.fps)
    if setup.variable_rate:
        # As a browser under load does: stretches at half the rate, dropped frames and jitter.
        slow = wander(rng, np.cumsum(steps), 4000, 1)[:, 0] > 0.2
        steps *= (1 + slow + (rng.random(len(steps)) < 0.04)) * rng.uniform(0.9, 1.1, len(steps))
    times = np.round(np.cumsum([0, *steps])).astype(int)
    return times[times < duration_ms]


def _place_screen(rng: Random, setup: Setup, home: Array) -> Screen:
    """Hang a screen under the camera, with the stimuli `side_deg` from its centre."""
    axes = rotation(rng.normal(0, 1.2), rng.normal(0, 3), rng.normal(0, 1))
    side_mm = float(np.linalg.norm(home) * np.tan(np.radians(setup.side_deg)))
    half_width = max(side_mm * rng.uniform(1.45, 1.8), 130)
    half_height = half_width * 0.58
    centre = axes @ (rng.normal(0, 6), -half_height - rng.uniform(8, 25), 0)
    centre += axes @ (*np.multiply(setup.screen_shift, (half_width, half_height)), 0)
    return Screen(centre, axes, side_mm, (half_width, half_height))


def _leave_frame(
    rng: Random, poses: list[Pose], times: Array, schedule: Schedule, camera: Camera
) -> None:
    """Move the child out of the picture for each `missing`, crossing its edge at the onset."""
    for onset, offset, look in schedule:
        if look != "missing":
            continue
        way = np.array([(-1, -0.3), (1, -0.3), (0, -1)][rng.integers(3)])
        axis = int(np.abs(way).argmax())
        outside_ms = np.minimum(
            times - onset if onset else np.inf,
            offset - times if offset < schedule[-1][1] else np.inf,
        )
        for k in np.flatnonzero(outside_ms > -300):
            place = poses[k].place
            edge = (camera.width, camera.height)[axis] / 2 / camera.focal_px * -place[2]
            to_edge = edge - place[axis] * way[axis]
            far = np.interp(outside_ms[k], (-300, -150, 0, 200), (0, 0.3, 1, 1 + 400 / to_edge))
            poses[k] = replace(poses[k], place=place + np.append(way * far * to_edge, 0))


def _occlude(
    rng: Random, poses: list[Pose], times: Array, schedule: Schedule, setup: Setup
) -> None:
    """Add the lasting occluder, and hands that cover the face in the midst of long looks."""
    drift = wander(rng, times, 2500, 3)
    if setup.occluder == "hand":
        places = drift * (12, 8, 18) + (0, -38, rng.normal(0, 20))
    else:
        places = drift * (8, 5, 2) + (0, rng.uniform(-15, 4), rng.normal(0, 6))
    for k, place in enumerate(places):
        poses[k] = replace(poses[k], occluder=setup.occluder, occluder_place=tuple(place))
    long_looks = [(on, off) for on, off, look in schedule if look in SIDES and off - on > 1300]
    for choice in rng.permutation(len(long_looks))[: setup.covers]:
        onset, offset = long_looks[choice]
        half_ms, roll = min(rng.uniform(150, 500), (offset - onset) / 2 - 400), rng.normal(0, 25)
        gone = smoothstep(half_ms, half_ms + 220, np.abs(times - (onset + offset) / 2))
        for k in np.flatnonzero(gone < 1):
            place = (0, 25 - 330 * gone[k], roll)
            poses[k] = replace(poses[k], occluder="cover", occluder_place=place)


def _adult_poses(
    rng: Random, times: Array, screen: Screen, child: Array, camera: Camera
) -> list[Pose]:
    """Seat an adult behind the child, on the roomier side, with looks of their own."""
    depth = -child[2] + rng.uniform(110, 260)
    x, y = camera.project(child)
    px_per_mm = camera.focal_px / depth
    x += np.sign(camera.width / 2 - x + 1e-6) * rng.uniform(185, 260) * px_per_mm
    y = max(y - rng.uniform(20, 200) * px_per_mm, 55 * px_per_mm)
    looks = draw_schedule(rng, times[-1] + 1000, rng.uniform(0.2, 0.8), rng.uniform(0.1, 0.4))
    habits = Habits(sway_mm=10, contrary_share=0, blink_gap_ms=3000, away_kind="down")
    return animate(rng, looks, times, screen, camera.place(x, y, depth), habits)


def _mirror(picture: Array, row: dict[str, object]) -> Array:
    """Flip a picture, and the truth that is stated in the image's terms."""
    for name, value in row.items():
        if isinstance(value, float) and name.endswith(("yaw_deg", "roll_deg")):
            row[name] = -value
        elif isinstance(value, float) and name.endswith("_x"):
            row[name] = picture.shape[1] - 1 - value
    return np.ascontiguousarray(picture[:, ::-1])


def _frames(identity: int, schedule: Schedule, setup: Setup, seed: int) -> Iterator[Frame]:
    # The home is the identity's, so that takes with other seeds show the same room and light.
    home_rng, rng = np.random.default_rng([identity, 3]), np.random.default_rng([identity, seed, 4])
    camera, stage = setup.camera, get_stage()
    person = make_person(identity, setup.age_years, setup.skin_group, setup.variety)
    child = Actor(replace(person, glasses=person.glasses or setup.glasses))
    x, y = np.multiply(setup.place, setup.size)
    home = camera.place(x, y, setup.distance_mm)
    screen = _place_screen(home_rng, setup, home)
    lighting = make_lighting(home_rng, setup.light, child.person.skin)
    room = light_room(home_rng, make_room(home_rng, *setup.size, setup.clutter), lighting)
    optics = Optics(setup.blur_px * setup.size[0] / _REFERENCE_WIDTH_PX, 0)
    times = _frame_times(rng, setup, schedule[-1][1])
    poses = animate(rng, schedule, times, screen, home, setup.habits)
    _occlude(rng, poses, times, schedule, setup)
    _leave_frame(rng, poses, times, schedule, camera)
    if setup.adult:
        age, skin_group = home_rng.uniform(22, 48), child.person.skin_group
        adult = Actor(make_person(identity + _ADULT_IDENTITY_OFFSET, age, skin_group))
        adult_poses = _adult_poses(rng, times, screen, home, camera)
    current = np.searchsorted([offset for _, offset, _ in schedule], times, side="right")
    for k, pose in enumerate(poses):
        look = schedule[current[k]][2].replace("asleep", "away")
        row = {"time_ms": times[k], "look": look, "light": setup.light}
        row |= child.truth(pose, camera) | {"adult_x": None, "adult_y": None}
        layers = child.layers(pose, camera, 118, marked=True)
        if setup.adult:
            layers = adult.layers(adult_poses[k], camera, 70, marked=False) + layers
            eyes = adult.eye_pixels(adult_poses[k], camera).mean(0)
            if (eyes >= 0).all() and (eyes < setup.size).all():
                row["adult_x"], row["adult_y"] = eyes
        picture = room.copy()
        stage.set(**lighting.uniforms)
        row["eyes_visible"] = stage.paint(picture, camera, layers)
        if setup.glasses:
            child.add_glare(picture, pose, camera)
        if setup.mirrored:
            picture = _mirror(picture, row)
        yield capture(rng, picture, optics, lighting.noise), row


def render_recording(
    path: Path,
    identity: int,
    schedule: Schedule,
    setup: Setup | None = None,
    seed: int = 0,
    encoder: dict[str, str] | None = None,
) -> pd.DataFrame:
    """Write `path` (.mp4 or .webm), `<stem>.json` and last `<stem>.truth.csv`; return the truth.

    `identity` fixes the person, room, light and screen, and `seed` the movements.
    `encoder` replaces the FFmpeg options that `setup.loss` would choose.
    """
    check_schedule(schedule)
    setup = setup or Setup()
    spent = {
        name: sum(offset - onset for onset, offset, look in schedule if look == name)
        for name in (*SIDES, "away")
    }
    on_screen = spent["left"] + spent["right"]
    conditions = asdict(setup) | {
        "identity": identity,
        "seed": seed,
        "skin_group": make_person(identity, setup.age_years, setup.skin_group).skin_group,
        "preference": spent["left"] / on_screen if on_screen else None,
        "away_share": spent["away"] / (on_screen + spent["away"] or 1),
        "schedule": schedule,
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".json").write_text(json.dumps(conditions) + "\n", encoding="utf-8")
    options = encoder or encoder_options(path, setup.loss)
    return write_video(path, _frames(identity, schedule, setup, seed), setup.fps, options)
