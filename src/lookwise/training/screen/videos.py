"""A lab's coded videos, observed, and scores against their codes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Array, Bools, Ints
from lookwise.codes.intervals import rows_at
from lookwise.codes.looks import frame_offsets
from lookwise.codes.sides import Mirroring
from lookwise.codes.timeline import Timeline
from lookwise.errors import InputError, UsageError
from lookwise.formats.model import ReadOptions
from lookwise.measures.statistics import agreement_of, kappa_of
from lookwise.parallel.batch import Progress, Work, run_batch
from lookwise.results.recordings import Inputs
from lookwise.screen.calibration import Layout
from lookwise.screen.coder import LabModel
from lookwise.screen.label_files import read_labels
from lookwise.screen.labels import teaching_looks
from lookwise.screen.learning.adaptation import contradicts
from lookwise.screen.settings import ScreenSettings
from lookwise.screen.track import FaceTrack, make_track
from lookwise.screen.visit import Clip, code_visit, fit_coder, participant_rows
from lookwise.training.screen.folders import CodedFile, find_coded
from lookwise.vision.faces.observer import FaceObserver
from lookwise.vision.observations import observe


@dataclass(frozen=True)
class CodedVideos:
    """Where a lab's videos and codes are, and how to read them."""

    inputs: Inputs
    """Videos, folders of them, or the folder of the iCatcher+ Lookit set."""
    labels: Inputs | None = None
    """Coding files, matched by stem. None looks for them among the videos."""
    children: str | Path | None = None
    """A table of `video` and `child`. None takes each video to show another child."""
    layout: Layout = "sides"
    mirrored: bool | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)

    @property
    def settings(self) -> ScreenSettings:
        if self.layout == "three":
            raise UsageError("Train with --layout sides: its models serve three places too.")
        return ScreenSettings(self.layout, self.mirrored)


@dataclass(frozen=True)
class Video:
    clip: Clip
    """Without its labels."""
    labels: pd.DataFrame
    child: str
    rows: Ints
    """Each frame's row of the participant's face, or -1."""
    settings: ScreenSettings

    @property
    def name(self) -> str:
        return self.clip.recording.name

    @property
    def mirroring(self) -> Mirroring:
        return Mirroring.stated(self.settings.mirrored)

    @cached_property
    def track(self) -> FaceTrack:
        return make_track(self.clip.seen, self.rows)

    @cached_property
    def truth(self) -> Array:
        """Each frame's coded look, with `missing` where there is none."""
        targets = np.array([*self.labels["target"], "missing"])
        return np.asarray(targets[rows_at(self.clip.seen.time_ms, self.labels)])

    @cached_property
    def default_looks(self) -> Array:
        return self.code()

    def code(self, model: LabModel | None = None, labels: pd.DataFrame | None = None) -> Array:
        (coded,) = code_visit([replace(self.clip, labels=labels)], self.settings, model)
        return coded.frames["look"].to_numpy(str)

    def score(self, looks: Array, among: Bools | bool = True) -> dict[str, float]:
        """Score each frame's look as `lookwise agree` does: by time, with `missing` as away."""
        time_ms, scored = self.clip.seen.time_ms, (self.truth != "missing") & among
        pairs = np.stack([self.truth, np.where(looks == "missing", "away", looks)])[:, scored]
        names, numbers = np.unique(pairs, return_inverse=True)
        confusion = np.zeros((len(names), len(names)))
        lengths = (frame_offsets(time_ms) - time_ms)[scored]
        np.add.at(confusion, tuple(numbers.reshape(pairs.shape)), lengths)
        figures = {"accuracy": agreement_of(confusion), "kappa": kappa_of(confusion)}
        return figures | {"frames": int(scored.sum())}

    def stretches(self, onsets_ms: Sequence[float], length_ms: float) -> pd.DataFrame:
        """Give the labels of a coder who coded only these stretches."""
        whole = Timeline.of(self.labels)
        parts = [whole.between(onset, onset + length_ms) for onset in onsets_ms]
        looks = pd.concat(
            pd.DataFrame({"target": p.targets, "onset_ms": p.edges[:-1], "offset_ms": p.edges[1:]})
            for p in parts
        )
        return looks[looks["target"] != "missing"].assign(reason="").reset_index(drop=True)


@dataclass(frozen=True)
class Loaded:
    videos: list[Video]
    warnings: list[str]
    failures: list[InputError]


def load_videos(
    source: CodedVideos, cache: Path, workers: int | None = None, progress: Progress | None = None
) -> Loaded:
    """Observe the videos that `cache` does not hold yet, and read their codes."""
    settings = source.settings
    files, warnings = find_coded(
        source.inputs, cache, source.labels, source.children, source.reading
    )

    def job(file: CodedFile, work: Work) -> Video:
        clip = Clip(file.recording, observe(file.recording, FaceObserver(), work))
        labels = read_labels(file.codes, clip.seen, settings, source.reading)
        video = Video(clip, labels, file.child, participant_rows([clip], settings)[0][0], settings)
        if (video.truth == "missing").all():
            raise InputError(file.codes, "it codes no frame's look", "Leave the video out")
        coder = fit_coder([clip], [video.track], settings, LabModel()).coder
        taught = teaching_looks(clip.seen.time_ms, labels, video.mirroring)
        if contradicts(coder, [video.track], [taught]):
            remedy = "Check --sides and --mirrored"
            raise InputError(file.codes, "its left and right are opposite to the gaze", remedy)
        return video

    batch = run_batch(files, job, workers=workers, progress=progress)
    if not batch.results:
        raise batch.failures[0]
    return Loaded(batch.results, warnings, batch.failures)


def folds_of_children(
    videos: Sequence[Video], folds: int, seed: int
) -> list[tuple[list[Video], list[Video]]]:
    """Give each fold's videos to learn from and to test on. No child is in both."""
    if folds < 2:
        raise UsageError("The number of folds must be 2 or more.")
    children = np.random.default_rng(seed).permutation(sorted({video.child for video in videos}))
    held_out = [set(children[fold::folds]) for fold in range(min(folds, len(children)))]
    return [
        ([v for v in videos if v.child not in held], [v for v in videos if v.child in held])
        for held in held_out
        if len(children) > 1
    ]
