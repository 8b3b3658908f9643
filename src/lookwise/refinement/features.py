"""What another tool said around each moment, as the inputs of a network."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from lookwise.codes.arrays import Bools, Floats, Ints

LABELS = ("left", "right", "away", "missing")
UNSEEN = LABELS.index("missing")
STEP_MS = 1000 / 30

_REACHES = np.array([1, 2, 4, 7, 12, 20, 36, 70, 150, 400])
_WINDOWS = list(pairwise([*(1 - _REACHES[::-1]), *_REACHES]))  # in steps, wider further out
_MINUTE = 1800
_FURTHEST = 600
_SURE = 0.985


@dataclass(frozen=True)
class Said:
    """A tool's output, with one row every `STEP_MS`."""

    label: Ints
    """A place in `LABELS`."""
    confidence: Floats

    @cached_property
    def is_rounded(self) -> bool:
        """Whether the confidences have only the two decimals of iCatcher+'s text files."""
        return bool(np.allclose(self.confidence, self.confidence.round(2), rtol=0, atol=1e-7))

    def features(self, at: Ints) -> Floats:
        """Give steps × labels × features. All labels have the same, so sides can be swapped."""
        usual, parts = [], [self._mean(at + a, at + b)[..., :2] for a, b in _WINDOWS]
        for reach in (_MINUTE // 2, len(self.label)):
            share, strength, _ = np.moveaxis(self._mean(at - reach, at + reach), 2, 0)
            usual += [share, (strength + 0.01) / (share + 0.02)]
        parts.append(np.stack(usual, axis=2))
        for reach in (0, 2, 10, 30):
            near = self._mean(at - reach, at + reach + 1)
            parts += [near[..., 2:], near[..., 1:2] / (2 * usual[-1][..., None] + 0.2)]
        before, after = self._seen[at].T
        for reach in (2, 12):  # how the face looked as it vanished, and as it came back
            parts.append(self._mean(before + 1 - reach, before + 1)[..., :2])
            parts.append(self._mean(after, after + reach)[..., :2])
        parts.append(self._distances[at])
        return np.concatenate(parts, axis=2, dtype=np.float32) * 2 - 0.5

    def _mean(self, first: Ints, last: Ints) -> Floats:
        first, last = first.clip(0, len(self.label)), last.clip(0, len(self.label))
        sums = self._sums.take(last, axis=0) - self._sums.take(first, axis=0)
        return np.asarray(sums / np.maximum(last - first, 1)[:, None, None], np.float32)

    @cached_property
    def _chosen(self) -> Bools:
        return np.asarray(self.label[:, None] == np.arange(len(LABELS)))

    @cached_property
    def _sums(self) -> Floats:
        """Running sums of each label, of its count of nines, and of its nearness to certainty."""
        doubt = np.maximum(1 - self.confidence, 0.004 if self.is_rounded else 1e-6)
        sureness = (2 * self.confidence - 1).clip(0) ** 4
        values = np.column_stack([np.ones(len(doubt)), -np.log10(doubt) / 3, sureness])
        sums = np.cumsum(self._chosen[:, :, None] * values[:, None], axis=0)
        return np.pad(sums, ((1, 0), (0, 0), (0, 0)))

    @cached_property
    def _seen(self) -> Ints:
        return _nearest(self.label != UNSEEN)

    @cached_property
    def _distances(self) -> Floats:
        """How far off each label is, its absence, and its last and next sure step."""
        sure = self._chosen & (self.confidence > _SURE)[:, None]
        steps = np.arange(len(self.label))[:, None]
        distances = [
            np.hstack([np.abs(_nearest(flags) - steps).clip(max=_FURTHEST) for flags in kinds])
            for kinds in zip(self._chosen.T, ~self._chosen.T, sure.T, strict=True)
        ]
        return np.asarray(np.log1p(np.stack(distances, axis=1, dtype=np.float32)) / 6)


def _nearest(flags: Bools) -> Ints:
    """Give each step's last and next flagged step, or a place far outside where there is none."""
    steps = np.arange(len(flags))
    last = np.maximum.accumulate(np.where(flags, steps, -_FURTHEST))
    following = np.minimum.accumulate(np.where(flags, steps, len(flags) + _FURTHEST)[::-1])
    return np.column_stack([last, following[::-1]])
