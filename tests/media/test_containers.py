"""One clip gives one result, whatever holds it and whatever it is called."""

import json
import os
import sys
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from formats.coded import looks_of, put, result
from reviewing import Coder
from videos import number_of, numbered, write

import lookwise
from lookwise.demo import SAMPLES
from lookwise.media.frames import player_offset_ms, read_frames
from lookwise.media.index import index_video

RATE = 32_000


def write_clip(path, pictures, *, late_frames=0, sound_s=0.0, aspect=1, codec="libx264"):
    """Encode at 25 frames a second, with silence from time zero."""
    with av.open(str(path), "w") as container:
        video = container.add_stream(codec, rate=25)
        video.height, video.width = pictures[0].shape[:2]
        video.codec_context.sample_aspect_ratio = Fraction(aspect)
        if sound_s:
            sound = container.add_stream("mp2", rate=RATE, layout="mono")
            samples = np.zeros((1, int(sound_s * RATE)), np.int16)
            silence = av.AudioFrame.from_ndarray(samples, layout="mono")
            silence.sample_rate, silence.pts = RATE, 0
            container.mux([*sound.encode(silence), *sound.encode()])
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            frame.pts = late_frames + number
            container.mux(video.encode(frame))
        container.mux(video.encode())
    return path


@pytest.mark.parametrize("ending", [".mp4", ".mkv", ".mts", ".mpg"])
def test_a_player_starts_with_the_earliest_stream(tmp_path, ending):
    codec = "mpeg2video" if ending == ".mpg" else "libx264"
    alone = write_clip(tmp_path / f"a{ending}", numbered(20), late_frames=35, codec=codec)
    assert player_offset_ms(alone) == 0
    both = write_clip(tmp_path / f"b{ending}", numbered(20), late_frames=5, sound_s=1, codec=codec)
    assert player_offset_ms(both) == pytest.approx(200, abs=20)


def test_a_folder_of_camcorder_files_gives_the_same_trial_in_each(tmp_path, cli):
    (folder := tmp_path / "videos").mkdir()
    latin_1 = os.fsdecode(b"zo\xeb.mp4") if sys.platform == "linux" else "zo\u00eb.mp4"
    for name in ("a.ts", "b.m2ts", "c.flv", "d.3gp", latin_1):
        write_clip(folder / f"new{Path(name).suffix}", numbered(5), late_frames=35).rename(
            folder / name
        )
    (folder / "notes.txt").touch()
    done = cli("screen", folder, "-o", out := tmp_path / "out", "--workers", 1)
    assert "5 done, 0 failed" in done.output and "1 file was passed over: notes.txt" in done.output
    trials = put(tmp_path / "t.csv", "onset_ms,offset_ms", "80,160")
    measured = lookwise.measure(out, tmp_path / "measures", trials=trials).trials
    assert (list(measured["onset_ms"]), measured["recording"][4]) == ([80] * 5, "zo\u00eb")
    assert lookwise.read_codes(out / "zo\u00eb.looks.csv").recording.video.name == latin_1


def test_an_offset_that_0_2_0_stored_is_not_trusted(tmp_path):
    codes = result(tmp_path, "a", looks_of(("left", 4000)), offset_ms=1400)
    trials = put(tmp_path / "t.csv", "onset_ms,offset_ms", "2000,3000")
    without_video = lookwise.measure(codes, trials=trials)
    assert without_video.trials["onset_ms"][0] == 600 and "clock" in without_video.warnings[0]
    record = tmp_path / "a.run.json"
    record.write_text(record.read_text().replace("a.mp4", "a.mts"))
    assert lookwise.measure(codes, trials=trials).trials["onset_ms"][0] == 2000
    record.write_text(record.read_text().replace("a.mts", "a.mp4"))
    write_clip(tmp_path / "a.mp4", numbered(5), late_frames=35, sound_s=2)
    with_video = lookwise.measure(codes, trials=trials)
    assert with_video.trials["onset_ms"][0] == pytest.approx(600, abs=20)
    assert not with_video.warnings


def test_pixels_that_are_not_square_are_coded_as_shown(tmp_path):
    shown = [frame.picture for frame in read_frames(SAMPLES / "infant.mp4")][::30]
    narrow = [cv2.resize(one, None, fx=0.5, fy=1, interpolation=cv2.INTER_AREA) for one in shown]
    write_clip(tmp_path / "square.mp4", shown)
    frame = next(read_frames(write_clip(tmp_path / "wide.mp4", narrow, aspect=2)))
    assert frame.picture.shape == shown[0].shape and frame.grey.shape == shown[0].shape[:2]
    batch = lookwise.code_screen(tmp_path, tmp_path / "out", stills=True, workers=1)
    square, wide = (one.frames for one in batch.results)
    assert (wide["face_w"] / square["face_w"]).median() == pytest.approx(1, abs=0.05)
    assert (wide["gaze_yaw_deg"] - square["gaze_yaw_deg"]).abs().median() < 3
    index = json.loads((tmp_path / "out/wide.observations/index.json").read_text())
    assert index["pixel_aspect"] == 2  # so no chunk of the squeezed picture is reused


def test_a_tiled_heic_is_read_whole():
    """The file has 3 by 2 tiles of 64 pixels, of which the last is white."""
    (frame,) = read_frames(Path(__file__).with_name("six-tiles.heic"))
    tiles = frame.grey.reshape(2, 64, 3, 64).mean(axis=(1, 3)) > 128
    assert tiles.tolist() == [[False] * 3, [False, False, True]]


def test_longer_sound_is_no_damage(tmp_path):
    assert not index_video(write_clip(tmp_path / "a.mkv", numbered(25), sound_s=4)).warnings


@pytest.mark.parametrize("name", ["a.mts", "a.ts", "a.mpg", "a.vob"])
def test_a_cut_off_mpeg_stream_is_noticed(tmp_path, name):
    path = write(tmp_path / name, numbered(300), codec="mpeg2video")
    assert not index_video(path).warnings
    path.write_bytes(path.read_bytes()[:15_000])
    assert number_of(next(read_frames(path)).picture) == 0
    assert "cut short" in index_video(path).warnings[0]


def test_a_result_of_0_2_0_is_put_on_the_players_clock_and_its_labels_are_asked_for(tmp_path):
    video, out = write_clip(tmp_path / "a.mts", numbered(5), late_frames=35), tmp_path / "out"
    labels = put(tmp_path / "a.csv", "onset_ms,offset_ms,look", "0,120,away")
    lookwise.code_screen(video, out, labels=labels, workers=1)
    with lookwise.start_review(out) as server:
        picture = np.frombuffer(Coder(server, "a").get("frame", frame=3).content, np.uint8)
    assert number_of(cv2.imdecode(picture, cv2.IMREAD_COLOR)) == 3

    def as_before(file, change):
        change(content := json.loads((out / file).read_text()))
        (out / file).write_text(json.dumps(content))

    as_before(
        "a.observations/index.json", lambda index: (index.pop("reading"), index.pop("zero_ms"))
    )
    as_before("a.settings.json", lambda old: old["input"].update(first_frame_offset_ms=1400))
    chunks = {path: path.stat().st_mtime_ns for path in out.rglob("*.npz")}
    assert "--labels again" in str(lookwise.code_screen(video, out, workers=1).failures[0])
    (again,) = lookwise.code_screen(video, out, labels=labels, workers=1).results
    assert list(again.frames["source"] == "human") == [True] * 3 + [False] * 2
    assert chunks == {path: path.stat().st_mtime_ns for path in out.rglob("*.npz")}
