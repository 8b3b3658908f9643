"""Stimulus sounds are found where they were played, and nowhere else."""

import numpy as np
import pytest
import sounds
from scipy.signal import resample_poly
from sounds import played, word

from lookwise.errors import InputError
from lookwise.onsets.matching import RATE
from lookwise.onsets.sounds import Sound, find_in_samples, load_sounds

BALL, SHOE, UNKNOWN = (word(1, 2, 3, last, last + 1) for last in (10, 20, 30))


def find(recording, noise=0.02, **known):
    """Search a recording that has gone through an echo, with noise."""
    heard = resample_poly(recording, RATE, sounds.RATE)
    heard = heard + 0.6 * np.roll(heard, 900)
    heard += np.random.default_rng(0).normal(0, noise, len(heard))
    low = {name: resample_poly(one, RATE, sounds.RATE).astype("f4") for name, one in known.items()}
    found = find_in_samples(heard.astype("f4"), [Sound.of(*pair) for pair in low.items()])
    rows = [(one.stimulus, one.onset_ms, one.offset_ms) for one in found.presentations]
    return rows, " ".join(found.notes)


def row(name, onset_ms, offset_ms, within_ms=2):
    return name, pytest.approx(onset_ms, abs=within_ms), pytest.approx(offset_ms, abs=within_ms)


def test_sounds_with_one_opening_are_told_apart_through_talking():
    talking = word(*range(100, 148))
    recording = played(12_000, (0, BALL), (3333, SHOE), (4583, SHOE), (9000, BALL), (0, talking))
    rows, _ = find(recording, ball=BALL, shoe=SHOE)
    starts = [("ball", 0), ("shoe", 3333), ("shoe", 4583), ("ball", 9000)]
    assert rows == [row(name, onset, onset + 1250) for name, onset in starts]


def test_a_sound_that_only_begins_alike_is_reported_and_not_guessed():
    rows, notes = find(played(4000, (1000, UNKNOWN)), ball=BALL, shoe=SHOE)
    assert not rows
    assert "0:01.0 is only partly like" in notes


def test_two_files_of_one_sound_are_not_guessed_between():
    rows, notes = find(played(4000, (1000, BALL)), ball=BALL, copy=BALL / 2)
    assert not rows
    assert "could be" in notes


def test_a_sound_is_not_taken_for_another_that_begins_with_it():
    opening = word(1, 2, 3)
    rows, _ = find(played(6000, (500, opening), (3000, BALL)), opening=opening, ball=BALL)
    assert rows == [row("opening", 500, 1250), row("ball", 3000, 4250)]


def test_a_files_silence_counts_and_a_long_sound_may_stop_early():
    film = played(12_000, (1500, word(*range(40))))
    recording = played(26_000, (1000, film), (15_000, film[: 7 * sounds.RATE]))
    rows, notes = find(recording, film=film)
    assert rows == [row("film", 1000, 13_000), row("film", 15_000, 22_000, within_ms=150)]
    assert "stops before its end" in notes


def test_a_plain_beep_is_found():
    beep = np.sin(2 * np.pi * 1000 * np.arange(sounds.RATE // 4) / sounds.RATE) / 5
    rows, _ = find(played(9000, (1000, beep), (3000, word(*range(20)))), beep=beep)
    assert rows == [row("beep", 1000, 1250, within_ms=20)]


def test_one_name_may_have_two_formats_but_not_two_sounds(tmp_path):
    sounds.write(tmp_path / "ball.wav", BALL, codec="pcm_s16le")
    sounds.write(tmp_path / "ball.mp3", BALL, codec="mp3")
    sounds.write(tmp_path / "hush.wav", BALL * 0, codec="pcm_s16le")
    known, warnings = load_sounds(tmp_path)
    assert [sound.name for sound in known] == ["ball"]
    assert "hush" in warnings[0]
    sounds.write(tmp_path / "ball.m4a", SHOE)
    with pytest.raises(InputError, match="another sound is named ball"):
        load_sounds(tmp_path)


def test_the_onset_is_that_of_the_first_arrival_and_of_a_tunes_first_note():
    tune = word(7, 7, 7, 7, 7)
    recording = played(6000, (500, BALL / 2), (690, BALL), (3500, tune))
    rows, _ = find(recording, ball=BALL, tune=tune)
    assert rows == [row("ball", 500, 1750), row("tune", 3500, 4750)]
