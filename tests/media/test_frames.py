import struct

import av
import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps
from videos import number_of, numbered, write

from lookwise.errors import InputError
from lookwise.media.frames import read_frame_times, read_frames
from lookwise.media.index import index_video
from lookwise.media.overlay import write_video

KINDS = {
    "h264.mp4": ("libx264", {"g": "50"}),
    "open-gop.mp4": ("libx264", {"x264-params": "open-gop=1:keyint=40:scenecut=0:b-adapt=0"}),
    "one-key.mov": ("libx264", {"x264-params": "keyint=1000:scenecut=0"}),
    "h264.mkv": ("libx264", {"g": "50"}),
    "h264.mts": ("libx264", {"g": "50"}),
    "mpeg2.mpg": ("mpeg2video", {"bf": "2"}),
    "h264.avi": ("libx264", {"g": "50"}),
    "mpeg4.avi": ("mpeg4", {"bf": "2"}),
    "mjpeg.avi": ("mjpeg", {}),
    "vp8.webm": ("libvpx", {"g": "70"}),
    "bars.gif": ("gif", {}),
}


def read_in_chunks(path):
    return [frame for chunk in index_video(path).chunks for frame in read_frames(path, chunk)]


@pytest.mark.parametrize("name", KINDS)
def test_chunks_give_every_frame_once_with_its_time(tmp_path, name):
    codec, options = KINDS[name]
    path = write(tmp_path / name, numbered(310), codec=codec, options=options)
    index = index_video(path)
    frames = read_in_chunks(path)
    assert len(index.chunks) > 1
    assert not index.warnings
    assert [number_of(frame.picture) for frame in frames] == list(range(310))
    assert np.diff([frame.container_ms for frame in frames]) == pytest.approx(40)


@pytest.mark.parametrize(("frames", "key_every"), [(1100, 120), (900, 5000), (3600, 30)])
def test_chunks_are_even_enough_to_keep_four_cores_busy(tmp_path, frames, key_every):
    options = {"x264-params": f"keyint={key_every}:scenecut=0", "preset": "ultrafast"}
    path = write(tmp_path / "a.mp4", [np.zeros((16, 16, 3), np.uint8)] * frames, options=options)
    sizes = [chunk.frames for chunk in index_video(path).chunks]
    assert (sum(sizes), len(sizes) % 4) == (frames, 0)
    assert max(sizes) < 1.2 * min(sizes)


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.webm", "libvpx")])
def test_a_variable_rate_keeps_each_frames_time(tmp_path, name, codec):
    times = np.cumsum(np.random.default_rng(0).choice([20, 33, 140, 900], 80))
    path = write(tmp_path / name, numbered(80), times, codec=codec)
    time_ms, offset_ms = read_frame_times(path)
    assert time_ms == pytest.approx(times - times[0])
    assert offset_ms == pytest.approx(times[0], abs=1)
    assert not index_video(path).warnings


def test_a_browsers_recording_has_no_duration_but_true_times(shared):
    path = shared / "formats/mediarecorder/firefox_30_then_10fps.webm"
    frames = read_in_chunks(path)
    assert len(frames) == 120
    assert frames[-1].container_ms == pytest.approx(5920, abs=30)
    assert not index_video(path).warnings


@pytest.mark.parametrize("flip", [False, True])
@pytest.mark.parametrize("turn", [0, 90, 180, -90])
def test_a_display_tag_is_applied(tmp_path, turn, flip):
    stored = np.zeros((32, 64, 3), np.uint8)
    stored[:16, :16] = 255
    path = write(tmp_path / "a.mp4", [stored] * 2, turn=turn, flip=flip)
    shown = np.rot90(stored, turn // 90)[:, :: -1 if flip else 1]
    assert np.array_equal(next(read_frames(path)).picture > 128, shown > 128)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_follows_its_exif_orientation(tmp_path, orientation):
    stored = np.zeros((32, 64, 3), np.uint8)
    stored[:16, :16] = 255
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(stored).save(tmp_path / "å.JPG", exif=exif)
    (frame,) = read_frames(tmp_path / "å.JPG")
    with Image.open(tmp_path / "å.JPG") as photo:
        assert np.array_equal(frame.picture > 128, np.array(ImageOps.exif_transpose(photo)) > 128)


def test_a_size_change_in_mid_stream_is_read_and_overlaid(tmp_path):
    small = write(tmp_path / "s.webm", numbered(5), np.arange(5) * 40, codec="libvpx")
    large = write(
        tmp_path / "l.webm", numbered(10, 96, 160)[5:], np.arange(5, 10) * 40, codec="libvpx"
    )
    with av.open(tmp_path / "both.webm", "w") as out, av.open(small) as a, av.open(large) as b:
        stream = out.add_stream_from_template(a.streams.video[0])
        for packet in filter(lambda packet: packet.size, [*a.demux(), *b.demux()]):
            packet.stream = stream
            out.mux(packet)
    frames = read_in_chunks(tmp_path / "both.webm")
    assert [frame.picture.shape[1] for frame in frames] == [80] * 5 + [160] * 5
    copy = write_video(((f.container_ms, f.picture) for f in frames), tmp_path / "copy.mp4")
    assert [number_of(frame.picture) for frame in read_frames(copy)] == list(range(10))
    assert read_frame_times(copy)[0] == pytest.approx(np.arange(10) * 40)


@pytest.mark.parametrize("name", ["vp8.webm", "h264.mkv", "mjpeg.avi", "bars.gif"])
def test_a_cut_off_video_gives_its_readable_frames_and_a_warning(tmp_path, name):
    codec, options = KINDS[name]
    path = write(tmp_path / name, numbered(300), codec=codec, options=options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    numbers = [number_of(frame.picture) for frame in read_in_chunks(path)]
    assert 100 < len(numbers) < 300
    assert numbers[:100] == list(range(100))
    assert "cut short" in index_video(path).warnings[0]


@pytest.mark.parametrize("name", ["firefox_30_then_10fps.webm", "firefox_fake_camera.webm"])
@pytest.mark.parametrize("share", [0.6, 0.97, 1])
def test_a_cut_off_browser_recording_is_noticed_without_a_duration(shared, tmp_path, name, share):
    whole = (shared / "formats/mediarecorder" / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: int(len(whole) * share)])
    assert bool(index_video(tmp_path / name).warnings) == (share < 1)


@pytest.mark.parametrize(
    "content", [b"", b"not a video", b"ffconcat version 1.0\nfile other.mp4\n"], ids=len
)
def test_what_is_no_video_is_refused_by_name(tmp_path, content):
    write(tmp_path / "other.mp4", numbered(3))
    (tmp_path / "bad.mp4").write_bytes(content)
    with pytest.raises(InputError, match=r"bad\.mp4: not a readable video"):
        index_video(tmp_path / "bad.mp4")


def test_a_video_over_the_limit_is_refused_before_it_is_decoded(tmp_path):
    picture = np.zeros((4400, 8200, 3), np.uint8)
    video = write(tmp_path / "huge.avi", [picture], codec="mjpeg")
    with pytest.raises(InputError, match=r"huge\.avi: .* 36 megapixels"):
        index_video(video)


@pytest.mark.parametrize("side", [12_700, 60_000])
def test_a_photo_over_the_limit_is_refused_by_its_header(tmp_path, side):
    data = bytearray(cv2.imencode(".bmp", np.zeros((4, 4, 3), np.uint8))[1])
    struct.pack_into("<2i", data, 18, side, side)
    (tmp_path / "huge.bmp").write_bytes(data)
    with pytest.raises(InputError, match=r"huge\.bmp: .* 160 megapixels"):
        next(read_frames(tmp_path / "huge.bmp"))


@pytest.mark.parametrize("codec, name", [("libx264", "a.mp4"), ("mjpeg", "a.avi")])
def test_grey_is_the_brightness_of_the_upright_picture(tmp_path, codec, name):
    picture = cv2.resize(np.random.default_rng(0).integers(30, 225, (3, 5, 3), np.uint8), (90, 50))
    turn = 90 if name.endswith("mp4") else None
    frame = next(read_frames(write(tmp_path / name, [picture], codec=codec, turn=turn)))
    expected = cv2.cvtColor(frame.picture, cv2.COLOR_RGB2GRAY)
    assert np.abs(frame.grey.astype(int) - expected).max() <= 3
