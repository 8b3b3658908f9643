"""Score the filter, the targets and the merging of cameras on simulated rooms.

    python -m benchmarks.room_simulated [--tuning]

Keypoint files go through `code_room` and `merge_rooms`, and the tables are scored frame by frame.
Fine-tuning needs the `train` extra.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from lookwise.analysis.merge import merge_rooms
from lookwise.codes.arrays import Array, Bools
from lookwise.codes.timeline import timelines
from lookwise.room.attention import MUTUAL_GAZE
from lookwise.room.model_files import load_model
from lookwise.room.run import RoomLooks, RoomResult, code_room
from lookwise.training.room.train import train_room
from recipes.room.files import (
    beginning,
    frames_of,
    instances,
    write_keypoints,
    write_labels,
    write_regions,
)
from recipes.room.simulate import PEOPLE, TARGETS, TEST_SEEDS, TUNING_SEEDS, Room, View, simulate

LABELLED = range(4500, 13500, 90)
"""100 frames for fine-tuning. They come after the three minutes that are scored."""


def code_view(view: View, path: Path, model: str | Path = "default") -> RoomResult:
    write_keypoints(map(instances, frames_of(view)), path)
    regions = write_regions(view, path.with_suffix(".regions"))
    return code_room(path, path.parent / "out", regions=regions, fps=25, model=model).results[0]


def directions(view: View, result: RoomResult, model: str | Path) -> pd.DataFrame:
    """Give each frame's error and cone, before and after the filter."""
    gaze = result.gaze[result.gaze["person"].isin(PEOPLE)].dropna(subset="gaze_x")
    at = gaze["frame"].to_numpy(), pd.Index(PEOPLE).get_indexer(gaze["person"])
    raw = load_model(model).predict(view.keypoints[at])
    filtered = gaze[["gaze_x", "gaze_y"]].to_numpy()
    errors = [
        abs(np.angle(g @ [1, 1j] / view.gaze[at], deg=True)) for g in (raw.direction, filtered)
    ]
    return pd.DataFrame(
        {
            "from behind": view.behind[at],
            "error per frame": errors[0],
            "error filtered": errors[1],
            "in cone per frame": errors[0] <= raw.cone90_deg,
            "in cone filtered": errors[1] <= gaze["cone90_deg"].to_numpy(),
        }
    )


def counts(room: Room, result: RoomLooks) -> dict[str, Array]:
    """Count hits, and true and claimed frames. `unknown` and `missing` are misses."""
    truth, looks = np.array(TARGETS)[room.target], timelines(result.looks)
    claimed = np.column_stack([looks[name].at(room.time_ms) for name in PEOPLE])
    mutual = np.zeros(len(truth), bool)
    episodes = result.together[result.together["kind"] == MUTUAL_GAZE]
    for span in episodes[["onset_ms", "offset_ms"]].to_numpy(float):
        mutual[slice(*room.time_ms.searchsorted(span))] = True
    return {
        "target": sum(_tally(truth == name, claimed == name) for name in TARGETS if name != "none"),
        "mutual gaze": _tally((truth == PEOPLE[::-1]).all(axis=1), mutual),
    }


def _tally(truth: Bools, claimed: Bools) -> Array:
    return np.array([(truth & claimed).sum(), truth.sum(), claimed.sum()])


def f1(tally: Array) -> float:
    return float(2 * tally[0] / (tally[1] + tally[2]))


def score(room: Room, models: list[str | Path]) -> tuple[pd.DataFrame, list[dict[str, Array]]]:
    """Give the directions' errors, and the counts of the worse camera, the better and both."""
    with TemporaryDirectory() as scratch:
        paths = [Path(scratch, "a.json"), Path(scratch, "b.json")]
        results = list(map(code_view, room.views, paths, models))
        merged = merge_rooms(Path(scratch, "out"), scratch, offsets_ms=[0, 0])
    cameras = sorted((counts(room, result) for result in results), key=lambda c: f1(c["target"]))
    errors = pd.concat(map(directions, room.views, results, models))
    return errors, [*cameras, counts(room, merged)]


def show(title: str, scores: list[tuple[pd.DataFrame, list[dict[str, Array]]]]) -> None:
    errors, rooms = zip(*scores, strict=True)
    print(f"\n{title}\n{pd.concat(errors).mean().round(3).to_string()}")
    for measure in ("target", "mutual gaze"):
        worse, better, both = np.array([[c[measure] for c in room] for room in rooms]).sum(axis=0)
        rows = {"one camera": worse + better, "the better camera": better, "two cameras": both}
        for name, tally in rows.items():
            print(f"{measure}, {name}: F1 {f1(tally):.3f}, precision {tally[0] / tally[2]:.3f}")
    wins = sum(f1(both["target"]) > f1(better["target"]) for _, better, both in rooms)
    print(f"Two cameras beat the better one in {wins} of {len(rooms)} rooms.")


def main(seeds: range) -> None:
    default, tuned = [], []
    for seed in seeds:
        room = simulate(seed, LABELLED.stop / 25)
        with TemporaryDirectory() as scratch:
            labels = Path(scratch, "labels.jsonl")
            models: list[str | Path] = [Path(scratch, "a.npz"), Path(scratch, "b.npz")]
            for view, model in zip(room.views, models, strict=True):
                write_labels(view, LABELLED, labels)
                train_room(labels, model, start="default", source="mmpose")
            scored = beginning(room, LABELLED.start)
            default.append(score(scored, ["default"] * 2))
            tuned.append(score(scored, models))
    show("The default model", default)
    show("A model fine-tuned for each camera", tuned)


if __name__ == "__main__":
    main(TUNING_SEEDS if "--tuning" in sys.argv else TEST_SEEDS)
