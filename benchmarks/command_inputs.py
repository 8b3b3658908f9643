"""Simulated inputs for `benchmarks.commands`. Each is written when it is first asked for."""

import json
import shutil
import struct
import zipfile
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import wavfile

import lookwise
from lookwise.demo import SAMPLES
from lookwise.media.overlay import SOUND_RATE, write_video
from recipes.room import files
from recipes.room.simulate import Room, simulate

_SAMPLE = SAMPLES / "lookit" / "download"
_FRAMES = 10 * 60 * 30
_RECORDINGS, _TRIALS, _TRIAL_MS = 20, 24, 20_000
_LOOKS = np.array(["left", "right", "away"])


def _write_icatcher(path: Path, frames: int, seed: int = 0) -> Path:
    """Looks of a second or two, with a wrong label now and then."""
    random = np.random.default_rng(seed)
    looks = np.cumsum((random.random(frames) < 0.02) * random.integers(1, 3, frames))
    wrong = random.random(frames) < 0.02
    confidence = np.where(wrong, 0.5, random.uniform(0.8, 1, frames))
    rows = enumerate(zip(_LOOKS[(looks + wrong) % 3], confidence, strict=True))
    path.write_text("".join(f"{n}, {look}, {p:.2f}\n" for n, (look, p) in rows), encoding="utf-8")
    return path


class Inputs:
    def __init__(self, folder: Path, scale: int) -> None:
        self.folder, self.scale = folder, scale
        self._names = [f"child{number:03}" for number in range(_RECORDINGS * scale)]
        folder.mkdir(parents=True)

    @cached_property
    def icatcher(self) -> Path:
        return _write_icatcher(self.folder / "icatcher.txt", _FRAMES * self.scale)

    @cached_property
    def _study(self) -> Path:
        folder = self.folder / "study"
        folder.mkdir()
        for seed, name in enumerate(self._names):
            _write_icatcher(folder / f"{name}.txt", _FRAMES, seed)
        return folder

    @cached_property
    def results(self) -> Path:
        lookwise.refine(self._study, self.folder / "results", lookwise.ReadOptions(fps=30))
        return self.folder / "results"

    @cached_property
    def human_codes(self) -> Path:
        out = self.folder / "human"
        lookwise.convert(self._study, out, lookwise.ReadOptions(fps=30), to="vcode")
        return out

    @cached_property
    def trials(self) -> Path:
        onsets = np.arange(_TRIALS) * (_TRIAL_MS + 5000)
        table = pd.DataFrame({"onset_ms": onsets, "offset_ms": onsets + _TRIAL_MS})
        table["target_side"] = np.resize(_LOOKS[:2], _TRIALS)
        table.assign(word_onset_ms=2500).to_csv(self.folder / "trials.csv", index=False)
        return self.folder / "trials.csv"

    @cached_property
    def measured(self) -> Path:
        lookwise.measure(self.results, self.results / "measures", trials=self.trials)
        return self.results

    @cached_property
    def sounds(self) -> Path:
        """Ten stimuli of a second, each a run of tones."""
        folder, random = self.folder / "sounds", np.random.default_rng(0)
        folder.mkdir()
        for number in range(10):
            hertz = random.uniform(300, 3000, 25).repeat(SOUND_RATE // 25)
            samples = 0.3 * np.sin(2 * np.pi * np.cumsum(hertz) / SOUND_RATE)
            wavfile.write(folder / f"{number}.wav", SOUND_RATE, samples.astype(np.float32))
        return folder

    @cached_property
    def call(self) -> Path:
        """A slide and a sound, in noise, every six seconds."""
        random, trials = np.random.default_rng(0), 30 * self.scale
        slides = random.integers(0, 256, (10, 3, 4, 3), np.uint8).repeat(120, 1).repeat(160, 2)
        sounds = [wavfile.read(file)[1] for file in sorted(self.sounds.iterdir())]
        frames = ((n * 1000 / 30, slides[n // 180 % 10]) for n in range(180 * trials))
        heard = (
            np.pad(sounds[n % 10], (SOUND_RATE, 4 * SOUND_RATE))
            + random.normal(0, 0.02, 6 * SOUND_RATE)
            for n in range(trials)
        )
        return write_video(frames, self.folder / "call.mp4", heard)

    @cached_property
    def clips(self) -> Path:
        folder = self.folder / "clips"
        folder.mkdir()
        for name in self._names[: 10 * self.scale]:
            # A last box of padding makes each another video.
            padding = struct.pack(">I4s", 8 + len(name), b"free") + name.encode()
            (folder / f"{name}.mp4").write_bytes((SAMPLES / "infant.mp4").read_bytes() + padding)
        return folder

    @cached_property
    def _room(self) -> Room:
        return simulate(0, 180)

    @cached_property
    def cameras(self) -> list[tuple[Path, Path]]:
        """Each camera's keypoints and regions."""
        written = []
        for number, view in enumerate(self._room.views):
            frames = list(map(files.instances, files.frames_of(view))) * self.scale
            keypoints = files.write_keypoints(frames, self.folder / f"camera{number}.json")
            regions = files.write_regions(view, self.folder / f"regions{number}.json")
            written.append((keypoints, regions))
        return written

    @cached_property
    def rooms(self) -> Path:
        out = self.folder / "rooms"
        for keypoints, regions in self.cameras:
            lookwise.code_room(keypoints, out, fps=25, regions=regions, start="2026-03-14T08:30")
        return out

    @cached_property
    def labels(self) -> Path:
        view = self._room.views[0]
        path = files.write_labels(view, range(0, len(view.seen), 5), self.folder / "labels.jsonl")
        lines = path.read_bytes().splitlines(keepends=True)
        path.write_bytes(b"".join(islice(cycle(lines), 1000 * self.scale)))
        return path

    @cached_property
    def lookit(self) -> tuple[Path, Path]:
        """The sample study's responses under new uuids, and a folder with their observations."""
        first, download, observed = (self.folder / n for n in ("first", "download", "observed"))
        uuids = lookwise.code_lookit(_SAMPLE, first).responses["response"]
        entries = json.loads((_SAMPLE / "responses.json").read_bytes())
        download.mkdir()
        copies = []
        with (
            zipfile.ZipFile(_SAMPLE / "videos.zip") as source,
            zipfile.ZipFile(download / "videos.zip", "w") as videos,
        ):
            for number, old in enumerate(list(uuids) * 2 * self.scale):
                new = f"{number:08}{old[8:]}"
                entry = next(entry for entry in entries if entry["response"]["uuid"] == old)
                copies.append(json.loads(json.dumps(entry).replace(old, new)))
                for name in (name for name in source.namelist() if old in name):
                    videos.writestr(name.replace(old, new), source.read(name))
                for store in (first / old).glob("*.observations"):
                    shutil.copytree(store, observed / new / store.name.replace(old, new))
        (download / "responses.json").write_text(json.dumps(copies), encoding="utf-8")
        shutil.copy(first / "lookit.json", observed)
        return download, observed
