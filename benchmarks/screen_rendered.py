"""Accuracy of `screen` on rendered recordings, beside head-only and iris-geometry baselines.

python -m benchmarks.screen_rendered RECORDINGS_FOLDER WORK_FOLDER
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Array
from lookwise.codes.looks import frame_offsets
from lookwise.media.frames import Frame
from lookwise.media.index import VIDEO_SUFFIXES
from lookwise.parallel.batch import Work, run_batch
from lookwise.results.recordings import Recording, find_recordings
from lookwise.screen.settings import ScreenSettings
from lookwise.screen.visit import Clip, code_visit
from lookwise.vision.faces.finding import Face
from lookwise.vision.faces.iris import geometric_gaze_deg, measure_irises
from lookwise.vision.faces.observer import FaceObserver
from lookwise.vision.observations import observe

METHODS = ("head only", "iris geometry", "lookwise")
_LOOKS = ["left", "right", "away"]
_BASELINE_SD_DEG = (4.0, 6.0)


@dataclass(frozen=True)
class ObserverWithIrises(FaceObserver):
    @property
    def signature(self) -> dict[str, object]:
        return super().signature | {"irises": True}

    def row(self, frame: Frame, face: Face, measures: dict[str, Array]) -> dict[str, Array]:
        return measures | {"irises": measure_irises(frame.picture, face.mesh)}


def observe_all(inputs: Path, work_folder: Path, observer: FaceObserver) -> list[Clip]:
    def job(recording: Recording, work: Work) -> Clip:
        return Clip(recording, observe(recording, observer, work))

    batch = run_batch(find_recordings(inputs, work_folder, VIDEO_SUFFIXES | {".jpg", ".png"}), job)
    if batch.failures:
        raise batch.failures[0]
    return batch.results


def code_by(method: str, clip: Clip, settings: ScreenSettings | None = None) -> pd.DataFrame:
    """Code a clip. A baseline swaps the gaze alone, and keeps the calibration and time model."""
    faces = clip.seen.candidates
    if method != "lookwise" and len(faces["frame"]):
        gaze = faces["mesh_head_deg"]
        if method == "iris geometry":
            gaze = geometric_gaze_deg(faces["irises"], gaze, faces["roll"])
        faces = faces | {"gaze_deg": gaze, "gaze_sd_deg": np.tile(_BASELINE_SD_DEG, (len(gaze), 1))}
    clip = replace(clip, seen=replace(clip.seen, candidates=faces))
    return code_visit([clip], settings or ScreenSettings())[0].frames


def beside_truth(clip: Clip, frames: pd.DataFrame) -> pd.DataFrame:
    truth = pd.read_csv(clip.recording.path.with_suffix(".truth.csv")).add_prefix("true_")
    time_ms = frames["time_ms"].to_numpy()
    table = frames.join(truth).assign(name=clip.recording.name, ms=frame_offsets(time_ms) - time_ms)
    # Either side is right for a look at the centre.
    central = (table["true_look"] == "center") & table["look"].isin(_LOOKS[:2])
    same = table["look"].replace("missing", "away") == table["true_look"]
    return table.assign(hit=same | central)


def shift_errors(table: pd.DataFrame) -> Iterator[float]:
    """Yield, in frames, how far each true shift is from the nearest coded shift to that look."""
    for look in _LOOKS:
        true, coded = (
            np.flatnonzero(np.diff((table[name] == look).astype(int)) == 1) + 1
            for name in ("true_look", "look")
        )
        for frame in true:
            yield float(np.abs(coded - frame).min()) if len(coded) else np.inf


def score_recording(table: pd.DataFrame) -> dict[str, float]:
    scored = table[table["true_look"] != "missing"]
    contrary = scored[scored["true_look"] != "away"]
    contrary = contrary[contrary["true_head_yaw_deg"] * contrary["true_gaze_yaw_deg"] < 0]

    def preference(column: str) -> float:
        spent = scored.groupby(column)["ms"].sum().reindex(["left", "right"], fill_value=0)
        return spent["left"] / max(spent.sum(), 1e-9)

    return {
        "agreement": np.average(scored["hit"], weights=scored["ms"]),
        "contrary": np.average(contrary["hit"], weights=contrary["ms"])
        if len(contrary)
        else np.nan,
        "skin": table["true_skin_group"].iloc[0],
        "preference": preference("look"),
        "true_preference": preference("true_look"),
    }


def calibration_error(frames: pd.DataFrame) -> float:
    """Give the expected calibration error of the top probability, in ten bins."""
    frames = frames[(frames["look"] != "missing") & frames["true_look"].isin(_LOOKS)]
    top = frames[[f"p_{look}" for look in _LOOKS]].max(axis=1)
    return (top - frames["hit"]).groupby(
        (top * 10).clip(upper=9).astype(int)
    ).sum().abs().sum() / len(top)


def summarise(tables: list[pd.DataFrame]) -> dict[str, float]:
    scores, frames = pd.DataFrame(map(score_recording, tables)), pd.concat(tables)
    absent = frames[frames["true_look"] == "missing"]
    central = frames.loc[frames["true_look"] == "center", ["p_left", "p_right"]]
    error = scores["preference"] - scores["true_preference"]
    shifts = np.array([error for table in tables for error in shift_errors(table)])
    return {
        "agreement": scores["agreement"].mean(),
        "agreement, worst recording": scores["agreement"].min(),
        "agreement, head and gaze on opposite sides": scores["contrary"].mean(),
        "agreement, worst skin-tone group": scores.groupby("skin")["agreement"].mean().min(),
        "median error of a shift's time, frames": np.median(shifts),
        "shifts within one frame": (shifts <= 1).mean(),
        "calibration error": calibration_error(frames),
        "median probability of a look at the centre": central.max(axis=1).median(),
        "slope of estimated on true preference": np.polyfit(
            scores["true_preference"], scores["preference"], 1
        )[0],
        "mean error of preference": error.mean(),
        "mean absolute error of preference": error.abs().mean(),
        "out of frame, coded missing": (absent["look"] == "missing").mean(),
        "out of frame, coded left or right": absent["look"].isin(_LOOKS[:2]).mean(),
    }


def main() -> None:
    clips = observe_all(Path(sys.argv[1]), Path(sys.argv[2]), ObserverWithIrises())
    figures = {
        method: summarise([beside_truth(clip, code_by(method, clip)) for clip in clips])
        for method in METHODS
    }
    print(f"{len(clips)} rendered recordings")
    print(pd.DataFrame(figures).round(3).to_string())


if __name__ == "__main__":
    main()
