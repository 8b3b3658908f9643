"""Calibration targets at known points of the screen: their file, and the screen that they show."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from lookwise.codes.arrays import Floats
from lookwise.codes.names import area_name
from lookwise.codes.sides import Mirroring
from lookwise.errors import InputError
from lookwise.formats import plain
from lookwise.formats.finding import match_names
from lookwise.formats.tables import listed, read_table
from lookwise.formats.trials import recording_named
from lookwise.screen.areas import THREE, Area
from lookwise.screen.calibration import Screen
from lookwise.screen.places import to_spot
from lookwise.screen.track import FaceTrack

TOO_FEW_SEEN = "the eyes were seen during under half of the calibration targets"
NOT_FOLLOWED = "the gaze does not follow the calibration targets: check their times, and mirroring"

_X, _Y, _NAME = ("x", "screen_x"), ("y", "screen_y"), ("target", "place", "side", "area", "look")
_ERROR_DEG = 2.5  # of the median gaze at one target
_CENTRE_SD_DEG, _SIZE_SD = 25.0, 0.5
_LEAST_SCATTER_DEG = 5.0  # the pitch that is read drifts, as the sitter and the light move
_ROUNDS = 12
_FOLLOWED = 0.8  # the correlation of gaze and target that settles the mirroring
_LEAST_RANGE_DEG = 8


@dataclass(frozen=True)
class Target:
    """A stretch in which one point drew the participant's eyes."""

    onset_ms: float
    offset_ms: float
    x: float = 0.5
    y: float = 0.5
    """Shares of the screen, from its top left as the participant sees it."""
    area: str = ""
    """Named in place of `x` and `y`."""
    recording: str = ""


@dataclass(frozen=True)
class Calibration:
    """A file's targets, as they were when it was given. Their times are a player's."""

    name: str
    targets: tuple[Target, ...]

    @classmethod
    def read(cls, path: Path) -> "Calibration":
        if not path.is_file():
            raise InputError(path, "no such file", "Check --calibration")
        table = read_table(path, [plain.ONSET, plain.OFFSET + plain.DURATION, _X + _NAME])
        if table.cells.empty:
            raise InputError(path, "it has a header and no targets", "Add a row for each")
        rows = plain.read_spans(table, plain.ONSET, plain.OFFSET)
        plain.refuse_seconds(table, table.need(*plain.ONSET), rows.diff(axis=1)["offset_ms"], 100)
        for axis, names in (("x", _X), ("y", _Y)):
            if column := table.find(*names):
                rows[axis] = shares = table.numbers(column)
                remedy = "Give shares of the screen, from its top left"
                table.refuse(column, (shares < 0) | (shares > 1), "is not from 0 to 1", remedy)
        if "x" not in rows:
            rows["area"] = table.names(*_NAME).map(area_name)
            table.refuse(table.need(*_NAME), rows["area"] == "", "names no place")
        rows["recording"] = table.names("recording", "video", "file").map(recording_named)
        return cls(
            path.name, tuple(TypeAdapter(list[Target]).validate_python(rows.to_dict("records")))
        )

    def check_names(self, recordings: Sequence[str]) -> None:
        """Refuse a file that has no target for any of these recordings."""
        named = {target.recording for target in self.targets}
        if "" not in named and not any(match_names([name], named) for name in recordings):
            cause = f"it has targets only for {listed(sorted(named), 6)}"
            raise InputError(self.name, cause, "Name each recording there as its video is named")

    def of(self, recording: str, areas: Sequence[Area]) -> "Calibration":
        """Give one recording's targets, as points."""
        named = match_names([recording], {target.recording for target in self.targets})
        middles = {area.name: area.middle for area in (*THREE, *areas)}
        targets = []
        for one in self.targets:
            if one.area and one.area not in middles:
                cause = f"its target {one.area} is none of {listed(middles)}"
                raise InputError(self.name, cause, "Give --areas too, or the columns x and y")
            if one.recording in ("", named.get(recording)):
                point = middles[one.area] if one.area else (one.x, one.y)
                targets.append(Target(one.onset_ms, one.offset_ms, *point))
        return Calibration(self.name, tuple(targets))

    def from_frame_at(self, first_frame_ms: float) -> list[Target]:
        """Give the targets on the clock of the frames."""
        return [
            replace(
                one,
                onset_ms=one.onset_ms - first_frame_ms,
                offset_ms=one.offset_ms - first_frame_ms,
            )
            for one in self.targets
        ]

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Fixations:
    """One row for each target during which the eyes were seen."""

    gaze_deg: Floats
    points: Floats
    seen_share: float
    """Of all the targets."""

    @classmethod
    def of(
        cls, screen: Screen, tracks: Sequence[FaceTrack], targets: Sequence[Sequence[Target]]
    ) -> "Fixations":
        """Take the median gaze of each target's later part, when the eyes have got there."""
        rows = []
        for track, own in zip(tracks, targets, strict=True):
            gaze, time_ms = screen.aim(track)[0][track.has_gaze], track.time_ms[track.has_gaze]
            for one in own:
                start_ms = one.onset_ms + min((one.offset_ms - one.onset_ms) / 4, 500)
                first, last = np.searchsorted(time_ms, (start_ms, one.offset_ms))
                if last > first:
                    rows.append((*np.median(gaze[first:last], axis=0), one.x, one.y))
        gaze_deg, points = np.hsplit(np.reshape(rows, (-1, 4)), 2)
        return cls(gaze_deg, points, len(rows) / max(sum(map(len, targets)), 1))

    def mirroring(self) -> Mirroring:
        """Say yes or no only where the eyes plainly followed the targets from side to side."""
        yaw, x = self.gaze_deg[:, 0], self.points[:, 0]
        if not len(x) or np.ptp(x) < 0.3 or np.ptp(yaw) < _LEAST_RANGE_DEG:
            return Mirroring(evidence="too little looking at calibration targets on both sides")
        follows = float(np.corrcoef(x, yaw)[0, 1])
        evidence = f"gaze toward the image's right correlates {follows:.2f} with the targets' x"
        # Two or three targets can line up by chance.
        if abs(follows) < _FOLLOWED or len(x) < 4:
            return Mirroring(evidence=f"unclear: {evidence}")
        return Mirroring("yes" if follows > 0 else "no", evidence)

    def fit(self, screen: Screen, mirroring: Mirroring) -> tuple[Screen, list[str]]:
        """Give the screen that the targets show, and any doubts. Stray looks count for little."""
        doubts = [TOO_FEW_SEEN] if self.seen_share < 0.5 else []
        if not len(self.points):
            return screen, doubts
        spots = np.array([to_spot(x, y, mirroring) for x, y in self.points])
        # For each axis: gaze = centre + half size × spot.
        inputs = np.stack([np.ones_like(spots.T), spots.T], axis=2)
        usual = np.column_stack([(screen.boundary_deg, screen.pitch_deg), screen.half_size_deg])
        spreads = np.column_stack([(_CENTRE_SD_DEG,) * 2, _SIZE_SD * screen.half_size_deg])
        weights = np.ones(len(spots))
        for _ in range(_ROUNDS):
            weighed = inputs.mT * weights / _ERROR_DEG**2
            variance = np.linalg.inv(weighed @ inputs + np.eye(2) / spreads[..., None] ** 2)
            pull = weighed @ self.gaze_deg.T[..., None] + (usual / spreads**2)[..., None]
            found = variance @ pull
            errors = self.gaze_deg - (inputs @ found)[..., 0].T
            weights = 1 / (1 + (errors**2).sum(axis=1) / (2 * _ERROR_DEG) ** 2)
        (boundary, half_width), (pitch, half_height) = found[..., 0].tolist()
        if half_width < screen.half_size_deg[0] / 4 or np.median(weights) < 0.4:
            return screen, [*doubts, NOT_FOLLOWED]
        sds = np.sqrt(np.diagonal(variance, axis1=1, axis2=2)).tolist()
        # What the fit leaves unexplained will be there in any other look too.
        lasting = np.sqrt(np.average(errors**2, axis=0, weights=weights))
        fitted = screen.resized(half_width, max(half_height, screen.half_size_deg[1] / 4))
        return replace(
            fitted,
            boundary_deg=boundary,
            pitch_deg=pitch,
            boundary_sd_deg=math.hypot(sds[0][0], lasting[0] / 2),
            pitch_sd_deg=math.hypot(sds[1][0], lasting[1]),
            scatter_deg=max(float(self.gaze_deg[:, 1].std()), _LEAST_SCATTER_DEG),
            side_sd_deg=sds[0][1] * fitted.side_deg / half_width,
        ), doubts
