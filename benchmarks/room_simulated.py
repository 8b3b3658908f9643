"""Score the filter, the targets and the merging of cameras on simulated rooms.

    python -m benchmarks.room_simulated [--tuning] [--fine-tune]

Keypoint files go through `code_room` and `merge_rooms`, and the tables are scored frame by frame.
Fine-tuning needs the `train` extra.
"""

import sys
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from lookwise.analysis.merge import merge_rooms
from lookwise.codes.arrays import Array, Bools
from lookwise.codes.timeline import timelines
from lookwise.room.attention import MUTUAL_GAZE
from lookwise.room.model_files import load_model
from lookwise.room.run import RoomLooks, RoomResult, code_room, update_room
from lookwise.room.sight import estimate_gaze
from lookwise.training.room.train import train_room
from lookwise.vision.bodies.face import no_faces
from recipes.room.files import (
    beginning,
    frames_of,
    instances,
    write_keypoints,
    write_labels,
    write_lens,
    write_regions,
)
from recipes.room.simulate import PEOPLE, TEST_SEEDS, TUNING_SEEDS, Room, View, simulate

FPS = 12.5
LABELLED = range(1500, 6000, 45)
"""100 frames for fine-tuning. They come after the two minutes that are scored."""

Scores = tuple[pd.DataFrame, dict[str, dict[str, Array]]]


def code_view(view: View, path: Path, model: str | Path = "default") -> RoomResult:
    write_keypoints(map(instances, frames_of(view)), path)
    regions = write_regions(view, path.with_suffix(".regions"))
    return code_room(path, path.parent / "out", regions=regions, fps=FPS, model=model).results[0]


def directions(view: View, result: RoomResult, model: str | Path) -> pd.DataFrame:
    """Give each frame's error and cone, before and after the filter."""
    gaze = result.gaze[result.gaze["person"].isin(PEOPLE)].dropna(subset="gaze_x")
    at = gaze["frame"].to_numpy(), pd.Index(PEOPLE).get_indexer(gaze["person"])
    raw = estimate_gaze(load_model(model), view.keypoints[at], no_faces(len(gaze)))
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
    truth, looks = room.target, timelines(result.looks)
    claimed = np.column_stack([looks[name].at(room.time_ms) for name in room.people])
    episodes = result.together[result.together["kind"] == MUTUAL_GAZE]
    mutual = np.zeros(3, int)
    for (a, one), (b, other) in combinations(enumerate(room.people), 2):
        together = np.zeros(len(truth), bool)
        own = episodes[(episodes["person_a"] == one) & (episodes["person_b"] == other)]
        for span in own[["onset_ms", "offset_ms"]].to_numpy(float):
            together[slice(*room.time_ms.searchsorted(span))] = True
        mutual += _tally((truth[:, a] == other) & (truth[:, b] == one), together)
    names = {*truth.flat, *claimed.flat} - {"none", "unknown", "missing"}
    return {
        "target": sum(_tally(truth == name, claimed == name) for name in names),
        "mutual gaze": mutual,
    }


def _tally(truth: Bools, claimed: Bools) -> Array:
    return np.array([(truth & claimed).sum(), truth.sum(), claimed.sum()])


def f1(tally: Array) -> float:
    return float(2 * tally[0] / (tally[1] + tally[2]))


def score(room: Room, models: list[str | Path]) -> Scores:
    """Give the directions' errors, and the counts of each way to use the cameras."""
    with TemporaryDirectory() as scratch:
        paths = [Path(scratch, "a.json"), Path(scratch, "b.json")]
        results = list(map(code_view, room.views, paths, models))
        merged = merge_rooms(Path(scratch, "out"), scratch, offsets_ms=[0, 0])
        for view, result in zip(room.views, results, strict=True):
            lens = write_lens(view, Path(scratch, "lens.json"))
            update_room(result.recording.result.run_file, lens=lens)
        combined = merge_rooms(Path(scratch, "out"), scratch, offsets_ms=[0, 0])
    first, second = (counts(room, result) for result in results)
    ways = {
        "one camera": {measure: first[measure] + second[measure] for measure in first},
        "two cameras": counts(room, merged),
        "two calibrated cameras": counts(room, combined),
    }
    return pd.concat(map(directions, room.views, results, models)), ways


def show(title: str, rooms: list[Room], scores: list[Scores]) -> None:
    errors, ways = zip(*scores, strict=True)
    print(f"\n{title}\n{pd.concat(errors).mean().round(3).to_string()}")
    sizes = np.array([len(room.people) for room in rooms])
    for measure in ("target", "mutual gaze"):
        for way in ways[0]:
            tallies = np.array([own[way][measure] for own in ways])
            by_size = ", ".join(f"{n}: {f1(tallies[sizes == n].sum(0)):.2f}" for n in set(sizes))
            print(f"{measure}, {way}: F1 {f1(tallies.sum(0)):.3f} (by people, {by_size})")


def fine_tuned(room: Room, whole: Room) -> Scores:
    with TemporaryDirectory() as scratch:
        labels = Path(scratch, "labels.jsonl")
        models: list[str | Path] = [Path(scratch, "a.npz"), Path(scratch, "b.npz")]
        for view, model in zip(whole.views, models, strict=True):
            write_labels(view, LABELLED, labels)
            train_room(labels, model, start="default", source="mmpose")
        return score(room, models)


def main(seeds: range, *, fine_tune: bool) -> None:
    wholes = [simulate(seed, LABELLED.stop / FPS, FPS) for seed in seeds]
    rooms = [beginning(whole, LABELLED.start) for whole in wholes]
    show("The default model", rooms, [score(room, ["default"] * 2) for room in rooms])
    if fine_tune:
        show("A model fine-tuned for each camera", rooms, list(map(fine_tuned, rooms, wholes)))


if __name__ == "__main__":
    main(
        TUNING_SEEDS if "--tuning" in sys.argv else TEST_SEEDS, fine_tune="--fine-tune" in sys.argv
    )
