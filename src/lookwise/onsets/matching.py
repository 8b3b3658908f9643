"""Where a few seconds of a known sound occur in a recording's waveform.

`search` is quick and generous: it cross-correlates the two after flattening their spectra, so that
a loud voice counts for no more than a quiet one. `compare` then tests one place moment by moment,
since a word that merely begins like the known one correlates well too.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lookwise.codes.arrays import Array, Floats

RATE = 8000
"""Samples a second. Calls and small speakers keep little above 4 kHz."""
HOP = 128
"""Samples from one short spectrum to the next."""

_WINDOW = np.sin(np.pi * (np.arange(2 * HOP) + 0.5) / (2 * HOP)).astype(np.float32)
_BAND = slice(6, 120)  # 190 to 3750 Hz
_QUIET = 1e-7  # a spectrum's power when the sound is at the last of 16 bits
_FAINT = 0.1  # of a known sound's mean power: weaker parts will hardly be heard
_COLOUR_BINS = 9  # a speaker colours the sound alike within about 280 Hz
_CELL = 256  # lags, of two samples each, that give one candidate at most
_CANDIDATE = 20.0  # times the power of a correlation with noise
_BATCH = 8
_LEAST_GAIN = 0.7  # of the sound's usual gain, in any stretch
_BRIEF = 10.0  # a stretch with less evidence than this is forgiven more
_PLAIN = 600.0  # with more evidence than this, a mere change of volume would begin to count


@dataclass(frozen=True)
class Comparison:
    """One value for each `HOP` of the known sound."""

    heard: Floats
    """How much of the expected sound the recording has."""
    expected: Floats
    """How much it should have. This is small where something louder hides the sound."""

    @property
    def evidence(self) -> float:
        """About the log odds of the sound against noise."""
        return float((2 * self.heard - self.expected).sum())

    @property
    def shortfall(self) -> float:
        """By how many standard errors its worst stretch is too faint, as where a word differs."""
        heard, expected = (np.append(0, part.cumsum()) for part in (self.heard, self.expected))
        heard, expected = np.triu(heard - heard[:, None]), np.triu(expected - expected[:, None])
        worst = ((_LEAST_GAIN * expected - heard) / np.sqrt(expected + _BRIEF)).max()
        return float(worst / max(self.evidence / _PLAIN, 1) ** 0.5)

    @property
    def last_heard(self) -> int:
        """The number of samples after which the sound seems to stop."""
        return int(np.argmax(np.cumsum(2 * self.heard - self.expected))) * HOP


def search(recording: Floats, sounds: Sequence[Floats]) -> Iterator[tuple[int, int]]:
    """Yield (which sound, first sample) wherever one may begin. They are a few seconds long."""
    longest = max(map(len, sounds))
    size = 1 << (4 * longest + 4 * _CELL).bit_length()
    cells = (size - longest) // (2 * _CELL)
    flat = [_flattened(sound, _FAINT) for sound in sounds]
    patterns = np.array([np.fft.rfft(one / np.linalg.norm(one), size)[:-1].conj() for one in flat])
    # A tone fills so little of the spectrum that even a perfect copy correlates weakly.
    perfect = [(_flattened(a, 0) @ b) ** 2 / (b @ b) / 2 for a, b in zip(sounds, flat, strict=True)]
    least = np.minimum(_CANDIDATE, 0.3 * np.array(perfect))[:, None]
    for start in range(0, len(recording), 2 * _CELL * cells):
        spectrum = np.fft.rfft(_flattened(recording[start : start + size], 0), size)[:-1]
        for first in range(0, len(sounds), _BATCH):
            batch = slice(first, first + _BATCH)
            # With the negative frequencies left out, this is the correlation's envelope.
            envelope = np.abs(np.fft.ifft(patterns[batch] * spectrum)[:, : cells * _CELL])
            envelope = envelope.reshape(-1, cells, _CELL)
            power = envelope.max(axis=2) ** 2 / 2
            nearby = cv2.dilate(power, np.ones((1, 5), np.uint8))
            for row, cell in np.argwhere((power > least[batch]) & (power == nearby)).tolist():
                yield first + row, start + 2 * (cell * _CELL + int(envelope[row, cell].argmax()))


def align(recording: Floats, sound: Floats, near: int, reach: int) -> int:
    """Give the sample within `reach` of `near` at which a sound fits best."""
    piece = _flattened(_cut(recording, near - reach, len(sound) + 2 * reach), 0)
    size = 1 << len(piece).bit_length()
    product = np.fft.rfft(piece, size) * np.fft.rfft(_flattened(sound, _FAINT), size).conj()
    envelope = np.abs(np.fft.ifft(product[:-1])[: reach + 1])
    return near - reach + 2 * int(envelope.argmax())


def compare(recording: Floats, sound: Floats, start: int) -> Comparison:
    """Test for a sound at one place, whatever its loudness and the speaker's colour."""
    lead = start % HOP  # rival sounds are thus tested on the very same spectra
    known = _spectra(np.pad(sound, (lead, 0)))[:, _BAND]
    found = _spectra(_cut(recording, start - lead, len(sound) + lead))[:, _BAND]
    known_power, found_power = _power(known), _power(found)
    strong = known_power > known_power.mean()
    gain = np.median(found_power[strong] / known_power[strong])
    known = known / np.sqrt(found_power + gain * known_power)
    found = found / np.sqrt(found_power)
    shared, own = (found * known.conj()).sum(axis=0), (np.abs(known) ** 2).sum(axis=0)
    band = np.ones(_COLOUR_BINS, np.float32)
    expected = known * (np.convolve(shared, band, "same") / (np.convolve(own, band, "same") + 1e-9))
    return Comparison((found * expected.conj()).real.sum(1), (np.abs(expected) ** 2).sum(1))


def loudness(sound: Floats) -> Floats:
    """Give the power, within the band that is matched, at each `HOP`."""
    return np.asarray((np.abs(_spectra(sound)[:, _BAND]) ** 2).sum(axis=1))


def _cut(samples: Floats, start: int, length: int) -> Floats:
    """Give a stretch, with silence where it lies outside the recording."""
    inside = samples[max(start, 0) : max(start + length, 0)]
    before = min(max(-start, 0), length)
    return np.pad(inside, (before, length - before - len(inside)))


def _spectra(samples: Floats) -> Array:
    """Give short spectra, of which number n is centred on sample n × `HOP`."""
    padded = np.pad(samples, (HOP, HOP + -len(samples) % HOP))
    return np.fft.rfft(sliding_window_view(padded, 2 * HOP)[::HOP] * _WINDOW)


def _power(spectra: Array) -> Floats:
    return np.asarray(np.maximum(cv2.blur(np.abs(spectra) ** 2, (3, 3)), _QUIET), np.float32)


def _flattened(samples: Floats, faint: float) -> Floats:
    """Bring every moment and pitch to the level of noise with a variance of 1."""
    spectra = _spectra(samples)
    power, flat = _power(spectra[:, _BAND]), np.zeros_like(spectra)
    flat[:, _BAND] = spectra[:, _BAND] * np.sqrt(HOP / (power + faint * power.mean()))
    pieces = np.fft.irfft(flat) * _WINDOW
    return np.asarray((pieces[1:, :HOP] + pieces[:-1, HOP:]).ravel()[: len(samples)])
