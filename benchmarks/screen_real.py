"""`screen` on the real pictures that can be had, with default settings.

python -m benchmarks.screen_real DATA_FOLDER WORK_FOLDER
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.screen_real_inputs import held, write_degraded, write_video
from benchmarks.screen_rendered import calibration_error, observe_all
from lookwise.screen.participant import find_tracklets, youngest
from lookwise.screen.settings import ScreenSettings
from lookwise.screen.track import make_track
from lookwise.screen.visit import Clip, code_visit
from lookwise.vision.faces.observer import FaceObserver
from recipes.screen.real_crops import fairface_labels, fairface_pictures, pose_labels

Figures = Iterator[tuple[str, object]]
SIDES = ["left", "right"]

_DOT_FRAMES, _SHUT_FRAMES = 6, 15
_PAIRS = 300
# Model-labelled: the frames of stills.mp4 in which the infant looks away or down, and a line
# x - y = 200 above which lie the parent's face and a lamp.
_INFANT_AWAY, _PARENT_FROM = [7, 8, 9, 12, 13, 14, 34], 200


@dataclass
class Bench:
    data: Path
    work: Path
    judged: dict[str, pd.DataFrame] = field(default_factory=dict)
    """The codes of each set that has a `true_look`."""

    def observe(self, inputs: Path, stills: bool = True) -> list[Clip]:
        folder = self.work / f"{inputs.parent.name}-{inputs.stem}-{'stills' if stills else 'video'}"
        return observe_all(inputs, folder, FaceObserver(stills))

    def code(self, inputs: Path, stills: bool = True, layout: str = "sides") -> pd.DataFrame:
        """Give the frames of all inputs, under their files' names."""
        settings = ScreenSettings(layout, stills=stills)
        tables = {
            clip.recording.path.name: code_visit([clip], settings)[0].frames
            for clip in self.observe(inputs, stills)
        }
        return pd.concat(tables).droplevel(1)

    def judge(self, name: str, frames: pd.DataFrame, true_look: object) -> float:
        """Keep codes for the check of probabilities, and give the share that is right."""
        hit = frames["look"].to_numpy() == true_look
        self.judged[name] = frames.assign(true_look=true_look, hit=hit)
        return float(hit.mean())


def shut_eyes(bench: Bench) -> Figures:
    photos = bench.code(bench.data / "closed-eyes")
    for photo in (bench.data / "closed-eyes").iterdir():
        write_video(bench.work / f"shut/{photo.stem}.mp4", held([photo], _SHUT_FRAMES))
    videos = bench.code(bench.work / "shut", stills=False)
    for name, frames in (("photos", photos), ("video", videos)):
        yield f"closed-eyes, {name}: coded as looking", frames["look"].isin(SIDES).mean()
        yield f"closed-eyes, {name}: away", bench.judge(f"shut {name}", frames, "away")


def into_the_camera(bench: Bench) -> Figures:
    frames = bench.code(bench.data / "london-faces")
    yield "london-faces: keep their gaze", frames["gaze_yaw_deg"].notna().mean()
    yield "london-faces: SD of yaw", frames["gaze_yaw_deg"].std()
    yield "london-faces: mean pitch", frames["gaze_pitch_deg"].mean()
    yield "london-faces: left or right", frames["look"].isin(SIDES).mean()
    single = bench.code(bench.data / "london-faces", layout="single")
    yield "london-faces: on", (single["look"] == "on").mean()


def turned_heads(bench: Bench) -> Figures:
    labels = pose_labels(bench.data).set_index("image")
    far = labels[labels[["head_yaw_deg", "head_pitch_deg"]].abs().max(axis=1) >= 60]
    frames = bench.code(bench.data / "head-poses/images").loc[far.index]
    yield "head-poses at 60° or more: away", (frames["look"] == "away").mean()
    unseen = frames[far["split"] == "test"]
    yield "… of the four people not trained on", bench.judge("head-poses", unseen, "away")


def dots(bench: Bench) -> Figures:
    labels = pd.read_csv(bench.data / "webcam-dots/labels.csv", index_col="image")
    side = np.where(labels["column"] < 2, "left", "right")
    photos = bench.code(bench.data / "webcam-dots/images").loc[labels.index]
    read = photos["gaze_yaw_deg"].notna()
    on_its_side = (photos["gaze_yaw_deg"] > 0) == (side == "left")
    yield "webcam-dots: keep their gaze", read.mean()
    yield "webcam-dots: yaw on the right side, of those", on_its_side[read].mean()
    yield "webcam-dots, photos: the right look", bench.judge("dot photos", photos, side)
    sessions = labels.join(photos).groupby(["person", "session"])
    follows = sessions.apply(lambda own: -own["gaze_pitch_deg"].corr(own["row"]))
    yield "webcam-dots: r of pitch and row, median session", follows.median()
    yield "… of each person", follows.groupby("person").median().round(2).tolist()
    yield "webcam-dots: pitch of the top row", photos["gaze_pitch_deg"][labels["row"] == 0].mean()
    for (person, session), own in sessions:
        shown = [bench.data / "webcam-dots/images" / name for name in own.index]
        write_video(bench.work / f"dots/{person}{session}.mp4", held(shown, _DOT_FRAMES))
    videos = bench.code(bench.work / "dots", stills=False)
    side = np.where(pd.concat(own["column"] for _, own in sessions) < 2, "left", "right")
    yield (
        "webcam-dots, video: the right look",
        bench.judge("dot video", videos, side.repeat(_DOT_FRAMES)),
    )


def eye_photos(bench: Bench) -> Figures:
    folder, small = bench.data / "eye-photos/images", bench.work / "degraded"
    labels = pd.read_csv(bench.data / "eye-photos/labels.csv").sort_values("image")
    true_yaw = labels["gaze_yaw_deg"].to_numpy()
    for clip in bench.observe(folder):
        write_degraded(clip.recording.path, float(clip.seen.candidates["eye_span"][0]), small)
    for name, inputs in (("eye-photos", folder), ("eye-photos, degraded", small)):
        frames, wide = bench.code(inputs).sort_index(), np.abs(true_yaw) >= 10
        yield (
            f"{name}: mean error of yaw",
            (frames["gaze_yaw_deg"] - true_yaw).abs().mean(skipna=False),
        )
        right = frames["look"] == np.where(true_yaw > 0, "left", "right")
        yield f"{name}: the right look, of {wide.sum()} at 10° or more", right[wide].sum()


def fairface(bench: Bench) -> Figures:
    labels = fairface_labels(bench.data).query("split == 'test'")
    video = bench.work / "fairface/alone.mp4"
    write_video(video, fairface_pictures(bench.data, labels["image"]))
    (clip,) = bench.observe(video)
    rows = np.full(len(labels), -1)
    frames, clearest = np.unique(clip.seen.candidates["frame"], return_index=True)
    rows[frames] = clearest
    track = make_track(clip.seen, rows)
    shut = pd.Series(track.shut, labels["race"])[track.found].groupby("race").mean()
    yield (
        "FairFace: judged shut, least and most of 7 groups",
        shut.agg(["min", "max"]).round(3).tolist(),
    )

    random = np.random.default_rng(0)
    for band in ("0-2", "3-9"):
        kinds = (labels["age"] == band, labels["age_years"] >= 20)
        children, adults = (
            fairface_pictures(
                bench.data, np.resize(random.permutation(labels["image"][kind]), _PAIRS)
            )
            for kind in kinds
        )
        pairs = (
            pair[:: 1 - n % 2 * 2] for n, pair in enumerate(zip(children, adults, strict=True))
        )
        video = bench.work / f"fairface/{band}.mp4"
        write_video(video, (np.hstack([face[:, 64:-64] for face in pair]) for pair in pairs))
        (clip,) = bench.observe(video)
        frame, chosen = clip.seen.candidates["frame"], []
        tracklets = find_tracklets(clip.seen, stills=True)
        for number in range(_PAIRS):
            face = youngest([item for item in tracklets if frame[item.rows[0]] == number])
            middle = clip.seen.frames["size"][number, 0] / 2
            chosen.append(face is not None and (face.centre[0] > middle) == number % 2)
        yield f"FairFace: a child of {band} is chosen beside an adult", np.mean(chosen)


def infants(bench: Bench) -> Figures:
    clips = bench.data / "infant-clips"
    for stills in (True, False):
        frames, name = bench.code(clips / "stills.mp4", stills), "stills.mp4"
        if stills:
            name += " --stills"
            bench.judge("infant", frames.iloc[_INFANT_AWAY], "away")
        place = frames["face_x"] - frames["face_y"] + (frames["face_w"] - frames["face_h"]) / 2
        yield f"{name}: of 7 looks away, away", (frames["look"].iloc[_INFANT_AWAY] == "away").sum()
        yield f"{name}: boxes on the infant", (place <= _PARENT_FROM).sum()
        yield f"{name}: boxes on the parent", (place > _PARENT_FROM).sum()
    yield "backlit.mp4: right", (bench.code(clips / "backlit.mp4", False)["look"] == "right").mean()
    yield "no_face.jpg", bench.code(clips / "no_face.jpg")["look"].item()
    face = bench.code(clips / "three_faces.jpg").iloc[0]
    x, y = face["face_x"] + face["face_w"] / 2, face["face_y"] + face["face_h"] / 2
    yield "three_faces.jpg: px from the infant", np.hypot(x - 241, y - 323)


def probabilities(bench: Bench) -> Figures:
    """Each held photo counts once, by its middle frame."""
    judged = dict(bench.judged)
    for name, frames in (("dot video", _DOT_FRAMES), ("shut video", _SHUT_FRAMES)):
        judged[name] = judged[name].iloc[frames // 2 :: frames]
    coded = pd.concat(judged.values(), ignore_index=True).query("look != 'missing'")
    wrong = coded.loc[~coded["hit"], ["p_left", "p_right", "p_away"]].max(axis=1)
    yield f"wrong codes, of {len(coded)}", len(wrong)
    yield "… with a probability over 0.9", (wrong > 0.9).sum()
    yield "calibration error", calibration_error(coded)


def main() -> None:
    bench = Bench(Path(sys.argv[1]), Path(sys.argv[2]))
    sets = (shut_eyes, into_the_camera, turned_heads, dots, eye_photos, fairface, infants)
    for measure in (*sets, probabilities):
        for name, value in measure(bench):
            print(f"{name:62}{round(value, 3) if isinstance(value, float) else value}", flush=True)


if __name__ == "__main__":
    main()
