"""The participant's face, frame by frame."""

from dataclasses import dataclass

import numpy as np

from lookwise.codes.arrays import Bools, Floats, Ints
from lookwise.codes.looks import frame_offsets
from lookwise.vision.faces.finding import CONFIRMED
from lookwise.vision.observations import Observations

_SHUT, _NEARLY_SHUT = 0.1, 0.36  # of openness
_NARROW_SD_DEG = 10
_GUESS_SD_DEG = 16  # past this, the network gives its guess for a face that it cannot read
_SURE_WITHOUT_MESH = 0.9
_STILL_MS = 1000
_STILL_LEVELS = 2
_CHANGED_LEVELS = 6
_TURNED_DEG = 40.0
# A codec leaves a repeated picture within 2 levels, and within 40 for a moment at a key frame.
_REPEATED_LEVELS, _KEY_FRAME_LEVELS, _KEY_FRAME_MS = 2, 40, 250
_REPEATED_MS, _FROZEN_MS = 700, 1500


@dataclass(frozen=True)
class FaceTrack:
    """Arrays with one row a frame. A face's values are NaN where it was not found."""

    time_ms: Floats
    view: Ints
    """The x, y, width and height of the part of the picture that was searched."""
    picture_brightness: Floats
    box: Floats
    brightness: Floats
    eye_span: Floats
    head_deg: Floats
    """NaN also where the mesh does not lie on the face."""
    gaze_deg: Floats
    """NaN also where the eyes are shut, hidden or unreadable."""
    gaze_sd_deg: Floats
    features: Floats
    """The gaze network's last hidden layer."""
    openness: Floats
    """From 0 to 1. NaN also where the eyes are hidden."""
    turned: Floats
    """The chance that the head faces far from the camera."""
    shut: Bools
    """The eyes are in view, and shut."""
    frozen: Bools
    """The face's picture is a repeat, and has been or will be for long. It has no gaze."""
    displaced: Bools
    """Someone else's face is where the participant's last was."""
    vacated: Bools
    """Where the face last was, the picture has changed and then stays still: nobody is there."""

    @property
    def found(self) -> Bools:
        return ~np.isnan(self.box[:, 0])

    @property
    def has_gaze(self) -> Bools:
        return ~np.isnan(self.gaze_deg[:, 0])

    def at(self, frames: Ints) -> "FaceTrack":
        return FaceTrack(**{name: values[frames] for name, values in vars(self).items()})


def make_track(seen: Observations, rows: Ints) -> FaceTrack:
    """Gather the candidates at `rows`, one for each frame or -1."""
    found = rows >= 0

    def column(name: str, *shape: int) -> Floats:
        values = np.full((len(rows), *shape), np.nan)
        if found.any():
            values[found] = seen.candidates[name][rows[found]]
        return values

    # On an ear, the gaze network now and then half believes in eyes. The mesh does not.
    sure = np.where(column("presence") >= CONFIRMED, 0.5, _SURE_WITHOUT_MESH)
    fitted, in_view = column("fitted") > 0.5, column("eyes_seen") > sure
    box, sd = column("box", 4), column("gaze_sd_deg", 2)
    # Narrow eyes can look nearly shut, so they count as shut only where they cannot be read.
    openness = np.where(in_view, column("openness"), np.nan)
    shut = openness < np.where(sd[:, 0] < _NARROW_SD_DEG, _SHUT, _NEARLY_SHUT)
    read = in_view & ~shut & (sd[:, 0] < _GUESS_SD_DEG)
    head_deg = np.where(fitted[:, None], column("mesh_head_deg", 2), np.nan)
    if "turned" in seen.candidates:
        turned, frozen = column("turned"), frozen_frames(seen.time_ms, column("change"))
    else:  # observed by 0.2.0 or before
        turned = np.where(found, np.abs(head_deg).max(axis=1) > _TURNED_DEG, np.nan)
        frozen = np.zeros(len(rows), bool)
    return FaceTrack(
        time_ms=seen.time_ms,
        view=seen.view,
        picture_brightness=seen.frames["thumbnail"].mean(axis=(1, 2)),
        box=box,
        brightness=column("brightness"),
        eye_span=column("eye_span"),
        head_deg=head_deg,
        gaze_deg=np.where((read & ~frozen)[:, None], column("gaze_deg", 2), np.nan),
        gaze_sd_deg=sd,
        features=seen.candidates["features"][rows] if found.any() else np.zeros((len(rows), 0)),
        openness=openness,
        turned=turned,
        shut=shut,
        frozen=frozen,
        displaced=_displaced(seen, box, found),
        vacated=_vacated(seen, box, found),
    )


def frozen_frames(time_ms: Floats, change: Floats) -> Bools:
    """A child who sits still still breathes, and a slow camera repeats a picture only briefly."""
    offset_ms = frame_offsets(time_ms)

    def lasting(flags: Bools, least_ms: float) -> Bools:
        kept = np.zeros(len(flags), bool)
        for first, last in runs_of(flags):
            kept[first:last] = last - first > 1 and offset_ms[last - 1] - time_ms[first] >= least_ms
        return kept

    repeated = lasting(change <= _REPEATED_LEVELS, _REPEATED_MS)
    slight = ~repeated & (change <= _KEY_FRAME_LEVELS)
    return lasting(repeated | (slight & ~lasting(slight, _KEY_FRAME_MS)), _FROZEN_MS)


def _displaced(seen: Observations, box: Floats, found: Bools) -> Bools:
    displaced = np.zeros(len(found), bool)
    if found.any():
        faces = seen.candidates
        last = box[np.maximum.accumulate(np.where(found, np.arange(len(found)), 0))][faces["frame"]]
        other = faces["box"]
        apart = np.abs(other[:, :2] + other[:, 2:] / 2 - last[:, :2] - last[:, 2:] / 2)
        there = (apart < np.maximum(other[:, 2:], last[:, 2:]) / 2).all(axis=1)
        clear = (faces["presence"] >= CONFIRMED) & (faces["eyes_seen"] > 0.9)
        displaced[faces["frame"][there & clear]] = True
    return displaced & ~found


def _vacated(seen: Observations, box: Floats, found: Bools) -> Bools:
    vacated, time_ms, view = np.zeros(len(found), bool), seen.time_ms, seen.view
    for first, last in runs_of(~found) if found.any() else []:
        known = first - 1 if first else last
        scale = seen.frames["thumbnail"].shape[:0:-1] / view[known, 2:]
        corner = box[known, :2] - view[known, :2]
        left, top = np.floor(corner * scale).clip(0).astype(int)
        right, bottom = np.ceil((corner + box[known, 2:]) * scale).clip(0).astype(int)
        place = seen.frames["thumbnail"][:, top:bottom, left:right]
        stops = np.searchsorted(time_ms, time_ms[first:last] + _STILL_MS) + 1
        for start, stop in enumerate(stops[stops <= last] if place.size else [], first):
            still = np.ptp(place[start:stop], axis=0) <= _STILL_LEVELS
            changed = np.abs(place[start].astype(int) - place[known]).mean() > _CHANGED_LEVELS
            vacated[start:stop] |= changed and still.mean() > 0.7
    return vacated


def runs_of(flags: Bools) -> list[list[int]]:
    """Give the start and stop of each run of true flags."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return list(edges.reshape(-1, 2).tolist())
