"""Each video's crops, cut once and kept on disk."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lookwise.codes.arrays import Array, Floats, Ints, Picture
from lookwise.codes.sides import Mirroring
from lookwise.results.files import atomic
from lookwise.screen.calibration import AWAY, UNKNOWN
from lookwise.screen.labels import teaching_looks
from lookwise.screen.learning.crop_network import cut_crops, find_regions
from lookwise.training.screen.settings import NetworkSettings
from lookwise.training.screen.videos import Video

_FOLDER = "crops"
_UNMIRRORED = Mirroring.stated(False)


@dataclass(frozen=True)
class Crops:
    """Some of one video's coded frames."""

    video: Video
    file: Path
    stride: int
    frames: Ints
    looks: Ints
    """As `calibration` numbers them, in an unmirrored picture."""

    def at(self, places: Ints) -> "Crops":
        return Crops(self.video, self.file, self.stride, self.frames[places], self.looks[places])

    def score(self, chances: Floats) -> dict[str, float]:
        """Score these frames' probabilities, and the default's looks in the same frames."""
        names: Array = np.array([_UNMIRRORED.convert(look) for look in ("left", "right", "away")])
        looks = np.full(len(self.video.truth), "", "U7")
        looks[self.frames] = names[chances.argmax(axis=1)]
        if self.video.settings.layout == "single":
            looks[self.frames] = np.where(chances[:, AWAY] > 0.5, "away", "on")
        default = self.video.score(self.video.default_looks, looks != "")["accuracy"]
        return self.video.score(looks, looks != "") | {"default_accuracy": default}


class Pile:
    """The crops of several videos, read from disk a batch at a time."""

    def __init__(self, parts: Sequence[Crops]) -> None:
        self._files = [part.file for part in parts]
        self._owners = np.repeat(np.arange(len(parts)), [len(part.frames) for part in parts])
        self._rows = np.concatenate([part.frames // part.stride for part in parts])
        self.looks = np.concatenate([part.looks for part in parts])

    def __len__(self) -> int:
        return len(self.looks)

    def pictures(self, places: Ints) -> Picture:
        owners, rows = self._owners[places], self._rows[places]
        stores = {owner: np.load(self._files[owner], mmap_mode="r") for owner in set(owners)}
        return np.array([stores[owner][row] for owner, row in zip(owners, rows, strict=True)])

    @property
    def digest(self) -> str:
        names = [file.name for file in self._files]
        return digest_of(names, np.stack([self._owners, self._rows, self.looks]))


def digest_of(facts: object, numbers: Array | None = None) -> str:
    data = json.dumps(facts).encode() + (b"" if numbers is None else numbers.tobytes())
    return hashlib.sha256(data).hexdigest()[:16]


def delete_crops(cache: Path) -> None:
    """They are pictures of participants, so they stay only in a cache that the user named."""
    if (cache / _FOLDER).is_dir():
        shutil.rmtree(cache / _FOLDER)


def cached_crops(video: Video, settings: NetworkSettings) -> Crops:
    """Give every `settings.stride`-th frame that has a code, cutting the crops if need be."""
    seen, recording = video.clip.seen, video.clip.recording
    regions = find_regions(seen, video.rows, settings.crop)
    how = (settings.crop, settings.size, video.mirroring.mirrored, settings.stride)
    digest = digest_of([seen.identity["sha256"], *how], regions)
    file = recording.out / _FOLDER / f"{digest}.npy"
    frames = np.arange(0, len(regions), settings.stride)
    if not file.is_file():
        with atomic(file) as scratch, scratch.open("wb") as stream:
            shape = (len(frames), settings.size, settings.size, 3)
            header = {"descr": "|u1", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(stream, header)
            stream.writelines(crop.tobytes() for crop in cut_crops(recording.path, regions, *how))
    looks = teaching_looks(seen.time_ms, video.labels, _UNMIRRORED, slack_ms=0)
    frames = frames[looks[frames] != UNKNOWN]
    return Crops(video, file, settings.stride, frames, looks[frames])
