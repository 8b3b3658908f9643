"""Score `lookwise room` on nine real clips of one actor at home, against their authors' times.

    python -m benchmarks.room_home DATA/home-videos WORK

A fall is timed from its first movement, so the posture is also scored without its first 1.5 s.
"""

import sys
from pathlib import Path

import pandas as pd

from lookwise.room.run import code_room

POSTURES = {"standing": "standing", "walking": "standing", "sitting": "sitting", "fall": "lying"}
FALLING_S = 1.5


def main(folder: Path, work: Path) -> None:
    activities, parts = pd.read_csv(folder / "activities.csv"), []
    for result in code_room(folder / "videos", work, workers=1).results:
        gaze, name = result.gaze, result.recording.path.name
        is_kept = gaze["frame"].max() == result.frame_count - 1
        lost_s = sum(result.quality.lost_ms.values()) / 1000
        print(
            f"{name}: {result.people} track, kept to the end: {is_kept}, lost for {lost_s:.1f} s, "
            f"{result.quality.verdict}"
        )
        for row in activities[activities["video"] == name].itertuples():
            since = gaze["time_ms"] / 1000 - row.onset_s
            own = gaze.assign(activity=row.activity, since=since)
            parts.append(own[since.between(0, row.offset_s - row.onset_s, "left")])
    frames = pd.concat(parts)
    is_falling = (frames["activity"] == "fall") & (frames["since"] < FALLING_S)
    for activity, own in frames[~is_falling].groupby("activity"):
        print(f"{activity}: hands in {(own['target'] == 'hands').mean():.0%} of {len(own)} frames")
    for name, rows in (("all frames", frames), ("without the falling", frames[~is_falling])):
        rows = rows[rows["activity"].isin(POSTURES)]
        agrees = rows["posture"].astype(str) == rows["activity"].map(POSTURES)
        print(f"posture, {name}: agrees in {agrees.mean():.1%} of {len(rows)}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
