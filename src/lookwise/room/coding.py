"""From a recording's stored bodies, and the user's files, to targets and looks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Bools, Ints
from lookwise.codes.looks import LOOK_COLUMNS, frame_offsets
from lookwise.errors import InputError
from lookwise.room import human
from lookwise.room.figures import Figures, directions, figures_of, with_gaps_filled
from lookwise.room.gaze import GazeModel
from lookwise.room.identities import NOBODY_THERE, identify, row_at
from lookwise.room.lens import Lens
from lookwise.room.looks import HUMAN, MODEL, looks_table
from lookwise.room.networks import Network
from lookwise.room.people import OWN_SOURCE, Frames, People
from lookwise.room.regions import Region, Size, drawn_size, parse_regions, replaced
from lookwise.room.setup import Setup, read_regions
from lookwise.room.smoothing import smooth_gaze
from lookwise.room.stillness import still_rows
from lookwise.room.targets import Scene, Targets, choose_targets

_GENERAL_SOURCES = ("any", "labelled")


@dataclass(frozen=True)
class Coded:
    gaze: pd.DataFrame
    looks: pd.DataFrame
    people: list[str]
    regions: list[Region]
    size: Size | None
    """Of the picture, if the video or the regions tell it."""
    frame: Ints
    """For each row of `gaze`, its row of `Frames`."""
    body: Ints
    """For each row of `gaze`, its row among the stored bodies, or -1 if it is filled in."""
    unmatched: list[human.Unmatched]
    warnings: list[str]


def code_people(people: People, model: GazeModel, setup: Setup, folder: Path) -> Coded:
    """Code one recording. `folder` is its `<stem>.human/`, which need not exist."""
    frames, lens = people.frames, setup.the_lens()
    regions, size = _regions(setup, folder / human.REGIONS, people.size)
    names_file, targets_file = folder / human.NAMES, folder / human.TARGETS
    names = setup.names + (human.read_names(names_file) if names_file.is_file() else [])
    corrections = human.read_corrections(targets_file) if targets_file.is_file() else []

    figures = Figures.joined(
        [figures_of(part.frame, part.keypoints, part.face, model, lens) for part in people.blocks()]
    )
    from_pixels = people.keypoint_source == OWN_SOURCE
    who = identify(frames, figures, regions, names, from_pixels=from_pixels)
    things = {region.name.casefold() for region in regions if region.is_target}
    if both := [name for name in who.people if name.casefold() in things]:
        raise InputError(folder.parent, f'"{both[0]}" names a person and a region', "Rename one")
    figures = figures[who.rows]
    if from_pixels and not frames.unrelated:
        figures, origin = with_gaps_filled(figures, who.person, frames.time_ms)
        rows = np.where(figures.seen, who.rows[origin], -1)
        who = replace(who, rows=rows, person=who.person[origin])
    still = np.zeros(len(figures), bool)
    if not frames.unrelated:
        figures = smooth_gaze(figures, frames.time_ms, who.person)
        still = still_rows(figures, frames.time_ms, who.person)
    scene = Scene(figures, who.person, who.people, straightened(regions, lens))
    targets = choose_targets(scene, None if frames.unrelated else frames.time_ms)
    corrected, unmatched = _corrected(corrections, frames, scene)
    looks = looks_table(frames, scene, targets, still, corrected)
    gaze = _gaze_table(frames, scene, targets, still, corrected, lens)
    unmatched = who.unmatched + unmatched
    warnings = people.warnings + who.warnings + _source_warnings(model, people.keypoint_source)
    warnings += ["Nobody was found."] * gaze.empty + list(map(str, unmatched))
    return Coded(
        gaze, looks, who.people, regions, size, figures.frame, who.rows, unmatched, warnings
    )


def straightened(regions: Sequence[Region], lens: Lens | None) -> list[Region]:
    return [replace(r, outline=lens.straighten(r.outline)) if lens else r for r in regions]


def _regions(setup: Setup, own_file: Path, size: Size | None) -> tuple[list[Region], Size | None]:
    regions = parse_regions(setup.regions, Path(setup.regions_file), size)
    size = size or drawn_size(setup.regions)
    if own_file.is_file():
        content = read_regions(own_file)
        regions = replaced(regions, parse_regions(content, own_file, size))
    return regions, size


def _corrected(
    corrections: Sequence[human.Correction], frames: Frames, scene: Scene
) -> tuple[pd.DataFrame, list[human.Unmatched]]:
    """Turn corrections into stretches of looks, and list those that no longer match."""
    rows, unmatched = [], []
    named = {label.casefold(): label for label in scene.labels if not label.isdecimal()}
    start_ms, end_ms = frames.time_ms[0], frame_offsets(frames.time_ms)[-1]

    def meant(what: str | human.Anchor) -> str | None:
        if isinstance(what, str):
            return named.get(what.casefold())
        row = row_at(what, frames, scene.figures)
        return None if row is None else scene.people[scene.person[row]]

    for item in corrections:
        person, target = meant(item.who), meant(item.target)
        onset_ms, offset_ms = max(item.onset_ms, start_ms), min(item.offset_ms, end_ms)
        faults = {
            NOBODY_THERE: person is None,
            "its target is no region or other person of this recording": target in (None, person),
            "it lies outside the recording": not onset_ms < offset_ms,
        }
        if cause := next((cause for cause, holds in faults.items() if holds), None):
            unmatched.append(human.Unmatched(item.who.file, item.who.line, cause))
        else:
            rows.append([person, target, onset_ms, offset_ms, np.nan, "", HUMAN])
    return pd.DataFrame(rows, columns=LOOK_COLUMNS), unmatched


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
    for person, target, *span in corrected[LOOK_COLUMNS[:4]].to_numpy().tolist():
        rows = np.arange(*time_ms.searchsorted(span))
        rows = rows[scene.person[rows] == scene.people.index(person)]
        code[rows], by_human[rows] = scene.labels.index(target), 1
    head = np.where(figures.has_head, figures.spot, np.complex64(complex(np.nan, np.nan)))
    ahead = directions(figures, lens)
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
