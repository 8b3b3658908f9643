"""`screen` on the real pictures that can be had, beside the iris-geometry baseline.

python -m benchmarks.screen_real DATA_FOLDER WORK_FOLDER
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from benchmarks.screen_rendered import code_by, observe_all
from lookwise.screen.visit import Clip, ScreenSettings

_SMALL_SPAN_PX, _DIMMING, _JPEG_QUALITY = 50, 0.35, 60
# Model-labelled: in stills.mp4 the parent's face, and a lamp, lie above the line x - y = 200.
_PARENT_FROM = 200


def degrade(clips: list[Clip], folder: Path) -> Path:
    """Write each photo shrunk to 50 px between the outer eye corners, dimmed and compressed."""
    folder.mkdir(parents=True, exist_ok=True)
    for clip in clips:
        scale = _SMALL_SPAN_PX / float(clip.seen.candidates["eye_span"][0])
        photo = cv2.imread(str(clip.recording.path))
        small = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        path = folder / f"{clip.recording.name}.jpg"
        cv2.imwrite(
            str(path),
            (small * _DIMMING).astype(np.uint8),
            [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY],
        )
    return folder


def measure(data: Path, work: Path, method: str) -> dict[str, object]:
    def stills(clips: list[Clip], layout: str = "sides") -> pd.DataFrame:
        settings = ScreenSettings(layout, stills=True)
        return pd.concat({c.recording.name: code_by(method, c, settings) for c in clips})

    figures: dict[str, object] = {}
    labels = pd.read_csv(data / "eye-photos/labels.csv")
    true_yaw = labels.set_index(labels["image"].str.removesuffix(".png"))["gaze_yaw_deg"]
    photos = observe_all(data / "eye-photos/images", work / "eye-photos", stills=True)
    small = observe_all(degrade(photos, work / "degraded"), work / "degraded-results", stills=True)
    for name, clips in (("eye-photos", photos), ("eye-photos, degraded", small)):
        coded = stills(clips).droplevel(1).loc[true_yaw.index]
        yaw, wide = coded["gaze_yaw_deg"], true_yaw.abs() >= 10
        side = np.where(true_yaw > 0, "left", "right")
        figures[f"{name}: mean yaw error"] = (yaw - true_yaw).abs().mean(skipna=False)
        figures[f"{name}: yaw on the right side, of {wide.sum()}"] = (yaw * true_yaw > 0)[
            wide
        ].sum()
        figures[f"{name}: look on the right side"] = (coded["look"] == side)[wide].sum()

    london = observe_all(data / "london-faces", work / "london-faces", stills=True)
    coded = stills(london)
    figures["london-faces: SD of yaw"] = coded["gaze_yaw_deg"].std()
    figures["london-faces: mean pitch"] = coded["gaze_pitch_deg"].mean()
    figures["london-faces: left or right"] = coded["look"].isin(["left", "right"]).mean()
    figures["london-faces: on"] = (stills(london, "single")["look"] == "on").mean()

    clips = data / "infant-clips"
    for alone in (True, False):
        (clip,) = observe_all(clips / "stills.mp4", work / f"stills-{alone}", alone)
        coded = code_by(method, clip, ScreenSettings(stills=alone))
        name = "stills.mp4" + " --stills" * alone
        place = coded["face_x"] - coded["face_y"] + (coded["face_w"] - coded["face_h"]) / 2
        figures[f"{name}: boxes on the infant"] = (place <= _PARENT_FROM).sum()
        figures[f"{name}: boxes on the parent"] = (place > _PARENT_FROM).sum()
    (clip,) = observe_all(clips / "backlit.mp4", work)
    figures["backlit.mp4: right"] = (code_by(method, clip)["look"] == "right").mean()
    figures["no_face.jpg"] = stills(observe_all(clips / "no_face.jpg", work, True))["look"].item()
    face = stills(observe_all(clips / "three_faces.jpg", work, True)).iloc[0]
    x, y = face["face_x"] + face["face_w"] / 2, face["face_y"] + face["face_h"] / 2
    figures["three_faces.jpg: px from the infant"] = np.hypot(x - 241, y - 323)
    return {k: round(v, 2) if isinstance(v, float) else v for k, v in figures.items()}


if __name__ == "__main__":
    folders = Path(sys.argv[1]), Path(sys.argv[2])
    table = {method: measure(*folders, method) for method in ("iris geometry", "lookwise")}
    print(pd.DataFrame(table).to_string())
