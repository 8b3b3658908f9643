"""What coding a clip needs beside its observations, kept so that it can be coded again."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Floats
from lookwise.results.files import atomic, write_json
from lookwise.results.recordings import OBSERVATIONS, Recording, Tables
from lookwise.results.records import read_run
from lookwise.screen.human import HumanWork
from lookwise.screen.known import KnownMoment
from lookwise.screen.participant import FaceHint
from lookwise.screen.visit import Clip, ScreenSettings
from lookwise.vision.observations import read_observations

_GIVEN = f"{OBSERVATIONS}/given.json"
_CHANCES = f"{OBSERVATIONS}/chances.npy"
_LABEL_COLUMNS = ["target", "onset_ms", "offset_ms", "reason", "mirrored"]


@dataclass(frozen=True)
class StoredRecording(Recording):
    """A result that is written again without its input. `run.json` is amended, never removed."""

    @classmethod
    def of(cls, run_file: Path) -> "StoredRecording":
        return cls(run_file, run_file.name.removesuffix(".run.json"), run_file.parent)

    def run(self) -> dict[str, Any]:
        return read_run(self.file("run.json"), whole=True)

    def write_run(self, command: str, tables: Tables, **facts: Any) -> None:
        for unchanged in ("identity", "models", "settings"):
            facts.pop(unchanged, None)
        self.publish(tables, self.run() | facts, amending=True)


def keep_given(clip: Clip, chances: Floats | None = None, model: str | Path | None = None) -> None:
    """Store the known moments, the labels, and a model's path or a network's probabilities."""
    labels = None if clip.labels is None else clip.labels.reindex(columns=_LABEL_COLUMNS)
    given = {
        "known": [asdict(moment) for moment in clip.known],
        "labels": None if labels is None else json.loads(labels.to_json(orient="records")),
        "model": None if model is None or chances is not None else str(Path(model).resolve()),
    }
    write_json(given, clip.recording.file(_GIVEN))
    clip.recording.file(_CHANCES).unlink(missing_ok=True)
    if chances is not None:
        with atomic(clip.recording.file(_CHANCES)) as scratch, scratch.open("wb") as stream:
            np.save(stream, chances)


def is_from_network(recording: Recording) -> bool:
    return recording.file(_CHANCES).is_file()


def stored_clip(recording: StoredRecording) -> tuple[Clip, ScreenSettings, Path | None]:
    """Give a result's clip with its human work, its settings, and any lab model's file."""
    seen, settings = read_observations(recording.file(OBSERVATIONS)), recording.run()["settings"]
    given = json.loads(recording.file(_GIVEN).read_bytes())
    clip = Clip(
        recording,
        seen,
        known=[KnownMoment(**moment) for moment in given["known"]],
        labels=None if given["labels"] is None else pd.DataFrame(given["labels"]),
        chances=np.load(recording.file(_CHANCES)) if is_from_network(recording) else None,
        human=HumanWork.read(recording, seen.identity["sha256"]),
    )
    face = settings["face"] and FaceHint(**settings["face"])
    return (
        clip,
        ScreenSettings(**settings | {"face": face}),
        given["model"] and Path(given["model"]),
    )
