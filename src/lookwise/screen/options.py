"""What a screen result remembers of the options that it was coded with."""

import json
from typing import Self

import pandas as pd

from lookwise.results.edits import Look
from lookwise.results.records import ModelCopy, Record
from lookwise.screen.known import KnownMoment
from lookwise.screen.settings import ScreenSettings

_LABEL_COLUMNS = ["target", "onset_ms", "offset_ms", "reason", "mirrored"]


class Label(Look):
    reason: str | None = ""  # type: ignore[assignment]
    mirrored: bool | None = None
    """By which its side was named, if it was read off the picture."""


class Labels(Record):
    """A coding file's looks, as they were when it was given."""

    name: str
    looks: list[Label]

    @classmethod
    def of(cls, name: str, looks: pd.DataFrame) -> Self:
        rows = looks.reindex(columns=_LABEL_COLUMNS).to_json(orient="records")
        return cls(name=name, looks=json.loads(rows))

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(map(dict, self.looks), columns=_LABEL_COLUMNS)

    def __str__(self) -> str:
        return self.name


class ScreenOptions(Record):
    settings: ScreenSettings = ScreenSettings()
    labels: Labels | None = None
    model: ModelCopy | None = None
    known: list[KnownMoment] = []
    age_years: float | None = None
    """The participant's, where a study's data give it."""
