"""What the server refuses, and that each frame is the right one."""

import http.client
import json
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
from types import SimpleNamespace
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest
import videos
from reviewing import Coder, human_looks

from lookwise.errors import UsageError
from lookwise.media.frames import read_frame_times
from lookwise.review.pictures import Pictures, as_jpeg
from lookwise.review.server import start_review
from lookwise.screen.run import code_screen


def status(server, path, method="GET", **headers):
    """Send a path just as it is written, which other clients would tidy."""
    connection = http.client.HTTPConnection(urlsplit(server.url).netloc)
    body = json.dumps({"kind": "excluded", "reason": "x"}) if method == "POST" else None
    connection.request(method, path, body, {"Content-Type": "application/json", **headers})
    return connection.getresponse().status


def test_only_the_page_of_this_launch_is_answered(serve, results):
    server, other = serve(results), serve(results)
    here, there = urlsplit(server.url), urlsplit(other.url)
    for route in ("", "main.js", "api/recordings", "api/frame?name=infant&frame=0"):
        assert status(server, here.path + route) == 200
        assert status(server, "/" + route) == 403
        assert status(server, there.path + route) == 403
        assert status(server, here.path + route, Host=f"example.org:{here.port}") == 403
        assert status(server, here.path + route, Origin=f"http://{there.netloc}") == 403
    edit = here.path + "api/edit?name=infant&coder=AB"
    assert status(server, edit, "POST", Origin="null") == 403
    assert not (results / "infant.human").exists()
    assert status(server, edit, "POST", Origin=f"http://{here.netloc}") == 200
    assert here.hostname == "127.0.0.1"


def test_nothing_outside_the_results_is_served(serve, results, tmp_path):
    shutil.copytree(results, tmp_path / "other")
    server = serve(results)
    root = urlsplit(server.url).path
    for path in ("../api.py", "..%2Fapi.py", "%2e%2e", "infant.run.json", "docs", "openapi.json"):
        assert status(server, root + path) == 404
    for name in ("../other/infant", str(tmp_path / "other" / "infant"), "infant.frames.csv"):
        for route in ("frame", "codes", "state", "faces"):
            assert Coder(server, name).get(route, frame=0).status_code == 404
        assert Coder(server, name).post(kind="mirrored", mirrored=True).status_code == 404
    assert Coder(server).get("frame", frame=-1).status_code == 404


def test_a_video_is_shown_only_if_it_is_the_one_that_was_coded(serve, tmp_path):
    video = videos.write(tmp_path / "a.mp4", videos.numbered(10))
    code_screen(video, tmp_path / "out")
    (tmp_path / "moved").mkdir()
    video.rename(tmp_path / "moved" / "a.mp4")
    videos.write(video, videos.numbered(10)[::-1])
    refused = Coder(serve(tmp_path / "out"), "a").get("frame", frame=3)
    assert (refused.status_code, "--videos" in refused.text) == (409, True)
    found = Coder(serve(tmp_path / "out", videos=tmp_path / "moved"), "a").get("frame", frame=3)
    assert number_in(found.content) == 3


def number_in(jpeg):
    return videos.number_of(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR))


@pytest.mark.parametrize(
    ("name", "codec", "options", "varying"),
    [
        ("a.webm", "libvpx", {"g": "60"}, True),
        ("one-key.webm", "libvpx", {"g": "9999"}, True),
        ("b-frames.mp4", "libx264", {"g": "40", "bf": "3"}, True),
        ("open-gop.mkv", "libx264", {"x264-params": "open-gop=1:keyint=30"}, True),
        ("a.mts", "libx264", {"g": "40"}, False),
        ("a.mpg", "mpeg2video", {"bf": "2"}, False),
        ("b-frames.avi", "mpeg4", {"bf": "2"}, False),
        ("a.wmv", "wmv2", {}, False),
    ],
)
def test_any_frame_is_found_in_any_order(tmp_path, name, codec, options, varying):
    count, chance = 400, random.Random(0)
    times = np.cumsum([chance.choice([20, 33, 140]) for _ in range(count)]) if varying else None
    video = videos.write(
        tmp_path / name, videos.numbered(count), times, codec=codec, options=options
    )
    pictures = Pictures(video, *read_frame_times(video))
    rows = [*chance.sample(range(count), 25), count - 1, 0, *range(130, 70, -1), *range(200, 260)]
    assert [number_in(as_jpeg(pictures.picture(row))) for row in rows] == rows


def test_a_wrong_call_is_told_plainly(results, tmp_path, cli):
    (tmp_path / "empty").mkdir()
    for folder, cause in (("absent", "is not a folder"), ("empty", "holds no result")):
        result = cli("review", tmp_path / folder)
        assert (result.exit_code, cause in result.output) == (2, True)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UsageError, match="Port"):
        start_review(results, port=taken.getsockname()[1])


def test_a_look_that_does_not_fit_is_refused_and_not_saved(serve, results):
    coder = Coder(serve(results))
    for target, first, stop in (("left", 5, 5), ("left", 0, 241), ("on", 0, 5), ("up", 0, 5)):
        looks = [{"target": target, "first": first, "stop": stop}]
        assert coder.post(kind="code", looks=looks, mirrored=False).is_client_error
    assert coder.post(kind="undo").is_client_error
    assert not (results / "infant.human").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="sends Ctrl+C to a process group")
def test_ctrl_c_just_after_an_edit_waits_for_the_tables(results):
    start = "import signal; signal.signal(2, signal.default_int_handler); import lookwise.cli as c"
    command = [sys.executable, "-c", f"{start}; c.app()", "review", results, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, process_group=0) as server:
        try:
            Coder(SimpleNamespace(url=server.stdout.readline().split()[1])).code("away", 0, 3)
        finally:
            os.killpg(server.pid, signal.SIGINT)
        assert "The tables hold every edit" in server.stdout.read()
    assert (server.returncode, list(human_looks(results))) == (0, [0, 1, 2])
