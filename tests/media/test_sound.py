"""Sound is read on the clock of the first frame, and overlays keep it there."""

import zipfile

import numpy as np
import pytest
import sounds
import videos

from lookwise.errors import InputError
from lookwise.media.overlay import write_overlay
from lookwise.media.sound import read_sound, stream_joined
from lookwise.results.recordings import Recording

KINDS = {"a.mp4": "aac", "a.webm": "libopus", "a.mov": "pcm_s16le"}


def beep_ms(path):
    return np.argmax(np.abs(read_sound(path, 8000)) > 0.2) / 8


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("video_at_ms, sound_at_ms", [(0, 0), (400, 0), (0, 300)])
def test_sound_counts_from_the_first_frame(tmp_path, name, video_at_ms, sound_at_ms):
    starts = {"video_at_ms": video_at_ms, "sound_at_ms": sound_at_ms}
    path = sounds.write(tmp_path / name, sounds.beep_at(2000), codec=KINDS[name], **starts)
    assert beep_ms(path) == pytest.approx(2000 + sound_at_ms - video_at_ms, abs=8)


@pytest.mark.parametrize(
    "name, codec", [("a.wav", "pcm_s16le"), ("a.mp3", "mp3"), ("a.m4a", "aac")]
)
def test_a_sound_file_counts_from_its_own_start(tmp_path, name, codec):
    path = sounds.write(tmp_path / name, sounds.beep_at(2000), codec=codec)
    assert beep_ms(path) == pytest.approx(2000, abs=2)


def test_lost_packets_move_nothing(tmp_path):
    beep, lost = sounds.beep_at(2000), slice(20, 45)
    path = sounds.write(tmp_path / "a.webm", beep, codec="libopus", video_at_ms=0, lost=lost)
    assert beep_ms(path) == pytest.approx(2000, abs=8)


def test_a_zipped_video_is_heard(tmp_path):
    path = sounds.write(tmp_path / "a.mp4", sounds.beep_at(2000), video_at_ms=0)
    with zipfile.ZipFile(tmp_path / "videos.zip", "w") as archive:
        archive.write(path, path.name)
    assert beep_ms(tmp_path / "videos.zip/a.mp4") == beep_ms(path)


def test_a_silent_film_has_no_samples_and_a_broken_file_is_refused(tmp_path):
    assert not len(read_sound(videos.write(tmp_path / "a.mp4", videos.numbered(3)), 8000))
    (tmp_path / "bad.wav").write_text("not a sound")
    with pytest.raises(InputError, match=r"bad\.wav: not a readable sound"):
        read_sound(tmp_path / "bad.wav", 8000)


def test_an_overlay_keeps_the_sound_in_step(tmp_path):
    path = sounds.write(tmp_path / "a.webm", sounds.beep_at(2000), codec="libopus", video_at_ms=400)
    overlay = write_overlay(Recording(path, "a", tmp_path), lambda *_: None, lambda: None)
    assert beep_ms(overlay) == pytest.approx(beep_ms(path), abs=2)


def test_joined_files_each_sound_from_their_own_start(tmp_path):
    mute = videos.write(tmp_path / "mute.mp4", videos.numbered(3))
    path = sounds.write(tmp_path / "a.mp4", sounds.beep_at(500), video_at_ms=0)
    samples = np.concatenate([*stream_joined([mute, path, path], [0, 1500, 3500], 8000)])
    loud_ms = np.flatnonzero(np.abs(samples) > 0.2) / 8
    assert loud_ms[np.diff(loud_ms, prepend=0) > 100] == pytest.approx([2000, 4000], abs=2)
