"""From a recording's stored bodies, and the user's files, to targets and looks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Array, Bools, Ints
from lookwise.codes.intervals import clipped, rows_at
from lookwise.codes.looks import LOOK_COLUMNS, frame_offsets
from lookwise.room import human
from lookwise.room.body_network import POSTURES
from lookwise.room.figures import Figures, directions, figures_of
from lookwise.room.gaze import CONE_IN_SPREADS, GazeModel, to_angles
from lookwise.room.identities import NOBODY_THERE, identify, row_at
from lookwise.room.lens import Lens, Pinhole
from lookwise.room.looks import HUMAN, MODEL, looks_table, time_in_view
from lookwise.room.losses import with_losses_filled
from lookwise.room.networks import Network
from lookwise.room.people import OWN_SOURCE, Frames, People
from lookwise.room.posture import steady_postures
from lookwise.room.regions import HANDS, Region, Size, drawn_size, hands_of
from lookwise.room.regrouping import regrouped
from lookwise.room.setup import Setup
from lookwise.room.smoothing import smooth_gaze
from lookwise.room.stillness import still_rows
from lookwise.room.targets import Scene, Targets, choose_targets
from lookwise.room.work import RoomWork

_GENERAL_SOURCES = ("any", "labelled")
_USUAL_LENGTHS = np.array([640, 1280, 1920, 3840])


class NameClash(ValueError):
    """A person and a region have one name, so a look at either would be ambiguous."""


@dataclass(frozen=True)
class Coded:
    gaze: pd.DataFrame
    looks: pd.DataFrame
    scene: Scene
    """With a row for each row of `gaze`."""
    still: Bools
    corrected: pd.DataFrame
    people: list[str]
    regions: list[Region]
    size: Size | None
    """Of the picture, if the video or the regions tell it."""
    body: Ints
    """For each row of `gaze`, its row among the stored bodies, or -1 if it is filled in."""
    unmatched: list[human.Unmatched]
    warnings: list[str]
    doubts: list[str]
    """Reasons for a human to check the recording."""


def code_people(people: People, model: GazeModel, setup: Setup, work: RoomWork) -> Coded:
    """Code one recording. Raises `NameClash` if a person and a region have one name."""
    frames, lens, regions, names = people.frames, setup.the_lens(), list(work.regions), work.names
    size = people.size or drawn_size(setup.regions)
    figures = Figures.joined(
        [figures_of(part.frame, part.keypoints, part.face, model, lens) for part in people.blocks()]
    )
    from_pixels = people.keypoint_source == OWN_SOURCE
    who = identify(frames, figures, regions, names, size, from_pixels=from_pixels)
    who = regrouped(who, frames, figures, work.changes)
    things = {region.name.casefold() for region in regions if region.is_target}
    if both := [name for name in who.people if name.casefold() in things]:
        raise NameClash(f'"{both[0]}" names a person and a region')
    figures = figures[who.rows]
    still = np.zeros(len(figures), bool)
    if not frames.unrelated:
        figures = smooth_gaze(figures, frames.time_ms, who.person)
        figures = steady_postures(figures, frames.time_ms, who.person)
        if size:  # without it, the middle of the room cannot be told from its edge
            figures, origin = with_losses_filled(figures, who.person, frames.time_ms, size)
            rows = np.where(figures.seen, who.rows[origin], -1)
            who = replace(who, rows=rows, person=who.person[origin])
        still = still_rows(figures, frames.time_ms, who.person) & figures.seen
    pinhole = pinhole_for(lens, size, figures.place)
    scene = Scene(figures, who.person, who.people, straightened(regions, lens), pinhole)
    targets = choose_targets(scene, None if frames.unrelated else frames.time_ms)
    corrected, unmatched = _corrected(work.corrections, frames, scene)
    looks = looks_table(frames, scene, targets, still, corrected)
    gaze = _gaze_table(frames, scene, targets, still, corrected, lens)
    unmatched = [*work.unmatched, *who.unmatched, *unmatched]
    warnings = people.warnings + who.warnings + _source_warnings(model, people.keypoint_source)
    if gaze.empty:
        warnings.append("Nobody was found.")
    warnings += map(str, unmatched)
    parts = gaze, looks, scene, still, corrected, who.people, regions, size, who.rows
    return Coded(*parts, unmatched, warnings, who.doubts)


def pinhole_for(lens: Lens | None, size: Size | None, heads: Array) -> Pinhole:
    """Give the lens's camera, or a usual one. Keypoint files may not even tell their size."""
    if lens is not None:
        return lens.pinhole
    reach = max(heads.real.max(initial=0), heads.imag.max(initial=0))
    length = _USUAL_LENGTHS[_USUAL_LENGTHS.searchsorted(reach).clip(max=len(_USUAL_LENGTHS) - 1)]
    return Pinhole.guessed(size or (length, 0.65 * length))


def straightened(regions: Sequence[Region], lens: Lens | None) -> list[Region]:
    return [replace(r, outline=lens.straighten(r.outline)) if lens else r for r in regions]


def _corrected(
    corrections: Sequence[human.Correction], frames: Frames, scene: Scene
) -> tuple[pd.DataFrame, list[human.Unmatched]]:
    """Turn corrections into stretches of looks, and list those that no longer match."""
    pieces, unmatched = [], []
    # A rerun can change people's numbers, so nothing may be named by one.
    numbers = {name for name in scene.people if name.isdecimal()}
    numbers |= set(map(hands_of, numbers))
    named = {label.casefold(): label for label in scene.labels if label not in numbers}
    start_ms, end_ms = frames.time_ms[0], frame_offsets(frames.time_ms)[-1]
    in_view = time_in_view(frames, scene) if corrections else pd.DataFrame()

    def meant(what: str | human.Anchor) -> str | None:
        if isinstance(what, str):
            return named.get(what.casefold())
        row = row_at(what, frames, scene.figures)
        return None if row is None else scene.people[scene.person[row]]

    for item in corrections:
        person, target = meant(item.who), meant(item.target)
        if target and item.at_hands:
            target = hands_of(target)
        if person and target == hands_of(person):
            target = HANDS
        onset_ms, offset_ms = max(item.onset_ms, start_ms), min(item.offset_ms, end_ms)
        faults = {
            NOBODY_THERE: person is None,
            "its target is no region or other person of this recording": target in (None, person),
            "it lies outside the recording": not onset_ms < offset_ms,
        }
        if cause := next((cause for cause, holds in faults.items() if holds), None):
            unmatched.append(human.Unmatched(item.who.file, item.who.line, cause))
            continue
        seen = clipped(in_view[in_view["person"] == person], item.onset_ms, item.offset_ms)
        pieces.append(seen.assign(target=target, confidence=np.nan, reason="", source=HUMAN))
        if seen.empty:
            cause = "that person is not in view at any time of it"
            unmatched.append(human.Unmatched(item.who.file, item.who.line, cause))
    return pd.concat(pieces or [pd.DataFrame(columns=LOOK_COLUMNS)])[LOOK_COLUMNS], unmatched


def _gaze_table(
    frames: Frames,
    scene: Scene,
    targets: Targets,
    still: Bools,
    corrected: pd.DataFrame,
    lens: Lens | None,
) -> pd.DataFrame:
    figures, code = scene.figures, targets.code.copy()
    time_ms, by_human = frames.time_ms[figures.frame], np.zeros(len(figures), np.int8)
    for person, own in corrected.groupby("person"):
        rows = np.flatnonzero(scene.person == scene.people.index(str(person)))
        lines = rows_at(time_ms[rows], own)
        rows, codes = rows[lines >= 0], pd.Index(scene.labels).get_indexer(pd.Index(own["target"]))
        code[rows], by_human[rows] = codes[lines[lines >= 0]], 1
    head = np.where(figures.has_head, figures.spot, np.complex64(complex(np.nan, np.nan)))
    ahead, (yaw, pitch) = directions(figures, lens), to_angles(figures.gaze).T
    columns = {
        "frame": frames.number[figures.frame],
        "time_ms": time_ms,
        "person": pd.Categorical.from_codes(scene.person, pd.Index(scene.people)),
        "head_x": head.real.round(1),
        "head_y": head.imag.round(1),
        "gaze_x": ahead.real.round(4),
        "gaze_y": ahead.imag.round(4),
        "cone90_deg": np.degrees(figures.cone).round(1),
        "target": pd.Categorical.from_codes(code, pd.Index(scene.labels)),
        "target_p": np.where(by_human, np.nan, targets.chance).round(3),
        "p_none": targets.none.round(3),
        "p_unknown": targets.unknown.round(3),
        "seen": figures.seen.astype(np.int8),
        "still": still.astype(np.int8),
        "source": pd.Categorical.from_codes(by_human, pd.Index([MODEL, HUMAN])),
        "gaze_yaw_deg": yaw.round(1),
        "gaze_pitch_deg": pitch.round(1),
        "cone90_3d_deg": np.degrees(CONE_IN_SPREADS * figures.spread).clip(max=180).round(1),
        "distance_m": scene.distance.round(2),
        "posture": pd.Categorical.from_codes(figures.posture, pd.Index(POSTURES)),
    }
    if frames.images:
        columns["image"] = np.array(frames.images)[figures.frame]
    return pd.DataFrame(columns, copy=False)


def _source_warnings(model: GazeModel, source: str) -> list[str]:
    if not isinstance(model, Network) or model.keypoint_source in (source, *_GENERAL_SOURCES):
        return []
    return [
        f"The model was trained for keypoints from {model.keypoint_source}, and these are from "
        f"{source}. Its directions and cones may be off."
    ]
