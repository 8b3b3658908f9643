"""Where on the screen a look falls: as a point, and in which area.

`decoding` tells looks at the screen from looks away. The areas then share the screen's chance.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Floats
from lookwise.codes.sides import Mirroring
from lookwise.codes.timeline import OTHER
from lookwise.screen.areas import Area, bare_share, names_of
from lookwise.screen.calibration import AWAY, Spots, step
from lookwise.screen.coder import Coder
from lookwise.screen.decoding import Decoded, with_lasting_errors
from lookwise.screen.time_model import normalised
from lookwise.screen.track import FaceTrack

POINT_COLUMNS = ["screen_x", "screen_y", "screen_x_sd", "screen_y_sd"]
_OTHER_SHARE = 0.3  # the bare screen draws this share of the looks that one area does


def to_spot(x: float, y: float, mirroring: Mirroring) -> tuple[float, float]:
    """Turn shares of the screen, as the participant sees it, into one of `Spots`."""
    return (2 * x - 1 if mirroring.mirrored else 1 - 2 * x), 1 - 2 * y


def spots_of(areas: Sequence[Area], mirroring: Mirroring) -> Spots:
    return tuple(to_spot(*area.middle, mirroring) for area in areas)


def screen_points(coder: Coder, track: FaceTrack, mirroring: Mirroring) -> tuple[Floats, Floats]:
    """Give each frame's point and its spread, in shares of the screen as the participant's."""
    spots, sd = coder.screen.points(track)
    return (0.5 + spots * (0.5 if mirroring.mirrored else -0.5, -0.5)).clip(0, 1), sd / 2


def area_chances(
    coder: Coder, track: FaceTrack, decoded: Decoded, areas: Sequence[Area], mirroring: Mirroring
) -> pd.DataFrame:
    """Give each frame's chance of each area and of `away`. NaN where the frame is missing."""
    (points, sd), names = screen_points(coder, track, mirroring), names_of(areas)

    def within(area: Area) -> Floats:
        low = np.array([area.x, area.y])
        inside = step(points - low, sd) - step(points - low - (area.w, area.h), sd)
        return np.asarray(inside.prod(axis=1))

    shares = [within(area) for area in areas]
    densities = [share / area.w / area.h for share, area in zip(shares, areas, strict=True)]
    if OTHER in names:
        bare = (within(Area(OTHER, 0, 0, 1, 1)) - sum(shares)).clip(0)
        densities.append(_OTHER_SHARE * bare / bare_share(areas))
    away = decoded.probabilities[:, [AWAY]]
    # Where a look away points says nothing of the areas.
    fits = normalised(np.column_stack(densities) + 1e-9)
    fits = np.nan_to_num((1 - away) * fits + away / len(names), nan=1 / len(names))
    if not coder.stills:
        smooth = coder.model.time_model.smooth_places(track.time_ms, fits)
        fits = with_lasting_errors(track, fits, smooth)
    return pd.DataFrame(np.hstack([(1 - away) * fits, away]), columns=[*names, "away"])


def with_areas(frames: pd.DataFrame, chances: pd.DataFrame) -> pd.DataFrame:
    """Put the areas in place of the sides. A look is away only if that is likelier than not."""
    best = chances.drop(columns="away").fillna(0).idxmax(axis=1).mask(chances["away"] > 0.5, "away")
    frames = frames.assign(look=best.mask(frames["look"] == "missing", "missing"))
    frames[["p_left", "p_right"]] = np.nan
    return frames.assign(**dict(chances.round(4).add_prefix("p_").items()))  # type: ignore[arg-type]


def with_points(frames: pd.DataFrame, points: Floats, sd: Floats) -> pd.DataFrame:
    """Add the point of each look at the screen."""
    values = np.hstack([points, sd]).round(3)
    values[frames["look"].isin(["away", "missing"]) | np.isnan(points[:, 0])] = np.nan
    return frames.assign(**dict(zip(POINT_COLUMNS, values.T, strict=True)))
