"""Short videos and keypoint files that differ in content, and what their results say."""

import json
import shutil
from pathlib import Path

import pandas as pd
from room.bodies import standing, write_frames

import lookwise

INFANT = Path(__file__).parents[1] / "released/infant.mp4"
SWAP = {"left": "right", "right": "left"}


def film(path, take):
    """Write the rendered infant's 40 frames. An empty box at the end tells the takes apart."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(INFANT.read_bytes() + b"\0\0\0\x0cfree" + take.to_bytes(4))
    return path


def screen(*inputs, out="results", **options):
    batch = lookwise.code_screen(inputs, out, **options)
    assert not batch.failures
    return batch.results


def ward(path, frames, take=0):
    """Write the keypoints of two people who stand still, for 10 frames a second."""
    return write_frames(Path(path), [[standing(100 + take / 10), standing(700, yaw=-70)]] * frames)


def room(*inputs, out="rooms", **options):
    batch = lookwise.code_room(inputs, out, **options)
    assert not batch.failures
    return batch.results


def human_stretches(looks_file):
    looks = pd.read_csv(looks_file).query("source == 'human'")
    return looks[["target", "onset_ms", "offset_ms"]].to_numpy().tolist()


def without_dot_files(folder, copy):
    return shutil.copytree(folder, Path(copy), ignore=shutil.ignore_patterns(".*"))


def responses():
    return json.loads(Path("download/responses.json").read_bytes())
