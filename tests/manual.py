"""The manual's code blocks, and a folder with the files that they name."""

import json
import re
import shlex
import shutil
import zipfile
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import sounds
import typer
import videos
from room.bodies import standing, write_labels, write_openpose

import lookwise
from lookwise.cli import app
from lookwise.codes.looks import looks_from_frames
from lookwise.media.frames import read_frames

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SAMPLES = Path(lookwise.__file__).with_name("samples")
FENCE = re.compile(r"^( *)```(.*)\n((?:.*\n)*?)\1```$", re.M)
_STEP = 4
_LABELS = 120


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    title: str | None
    """The file that the block shows, if it opens as ```csv title="design.csv"."""

    @property
    def commands(self):
        """The words of each command, where the block is `sh`."""
        if self.language != "sh":
            return []
        lines = re.split(r"\n|&&", self.text.replace("\\\n", " "))
        return [words for line in lines if (words := shlex.split(line, comments=True))]


def blocks(page):
    found = []
    for indent, opening, text in FENCE.findall(page.read_text(encoding="utf-8")):
        title = re.search(r'title="(.+)"', opening)
        text = re.sub(f"^{indent}", "", text, flags=re.M)
        found.append(Block(opening.partition(" ")[0], text, title and title[1]))
    return found


def commands_of(group=None, before=()):
    """Map each command's words to its options."""
    group = group or typer.main.get_command(app)
    if not hasattr(group, "commands"):
        return {before: {name for one in group.params for name in one.opts + one.secondary_opts}}
    inside = (commands_of(one, (*before, name)) for name, one in group.commands.items())
    return {words: options for found in inside for words, options in found.items()}


def stock(folder):
    """Fill a folder with every input that the examples name. It codes no video."""
    for block in (block for page in PAGES for block in blocks(page) if block.title):
        _new(folder / block.title).write_text(block.text, encoding="utf-8")
    frames = list(read_frames(SAMPLES / "infant.mp4"))
    _stock_lab(folder, frames[::_STEP])
    _stock_call(folder, frames)
    _stock_study(folder)
    _stock_room(folder, frames[:100:10])
    return folder


def _new(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _write_video(path, frames):
    pictures, times_ms = zip(*((f.picture, f.container_ms) for f in frames), strict=True)
    return videos.write(_new(path), pictures, times_ms, options={"preset": "ultrafast"})


def _stock_lab(folder, frames):
    """Three takes of the sample, each with a human's codes and iCatcher+'s."""
    truth = pd.read_csv(SAMPLES / "infant.truth.csv")[::_STEP].reset_index(drop=True)
    looks = looks_from_frames(truth["time_ms"].to_numpy(float), truth["look"], source="human")
    looks.to_csv(folder / "truth.looks.csv", index=False)
    image_sides = truth["look"].replace({"left": "right", "right": "left"})
    for child in ("child01", "child02", "child03"):
        _write_video(folder / f"videos/{child}.mp4", frames)
        lookwise.convert(folder / "truth.looks.csv", _new(folder / f"codes/{child}.eaf"))
        rows = (f"{number}, {look}, 0.90\n" for number, look in enumerate(image_sides))
        _new(folder / f"old/{child}.txt").write_text("".join(rows), encoding="utf-8")
    cells = "00:00:00:000,00:00:01:699,(R)\n00:00:01:700,00:00:03:599,(L)\n"
    with zipfile.ZipFile(folder / "coder.opf", "w") as archive:
        archive.writestr("db", f"#4\ngaze (MATRIX,true,)-side|NOMINAL\n{cells}")


def _stock_call(folder, frames):
    """A call with the sample in a tile, and two words that each come with a picture."""
    words = {"ball": sounds.word(1, 2, 3), "shoe": sounds.word(4, 5, 6)}
    for name, word in words.items():
        sounds.write(_new(folder / f"sounds/{name}.wav"), word, codec="pcm_s16le")

    def draw(time_ms):
        picture = np.zeros((540, 960, 3), np.uint8)
        picture[:240, 640:] = cv2.resize(frames[time_ms * 30 // 1000].picture, (320, 240))
        if time_ms % 4000 >= 600:
            picture[200:340, 100:240, time_ms // 4000] = 255
        return picture

    heard = sounds.played(7600, (600, words["ball"]), (4600, words["shoe"]))
    sounds.write(_new(folder / "calls/call01.mp4"), heard, video_at_ms=0, draw=draw)


def _stock_study(folder):
    """The demo's download, with enough children for a t-test, and a later withdrawal."""
    download = shutil.copytree(SAMPLES / "lookit/download", folder / "download")
    responses = json.loads((download / "responses.json").read_bytes())
    responses[1]["child"]["hashed_id"] = "other"
    (download / "responses.json").write_text(json.dumps(responses), encoding="utf-8")
    responses[2]["response"]["withdrawn"] = True
    (folder / "newer.json").write_text(json.dumps(responses), encoding="utf-8")
    with zipfile.ZipFile(download / "videos.zip") as archive:
        video = Path(next(name for name in archive.namelist() if "_2-ball-drop_" in name))
    codes = "onset_ms,offset_ms,look\n400,2000,left\n2000,4400,right\n"
    _new(folder / f"study-codes/{video.stem}.csv").write_text(codes, encoding="utf-8")


def _stock_room(folder, frames):
    """No sample shows a room, but the pose network finds the rendered infant."""
    ward = _write_video(folder / "ward.mp4", frames)
    for camera in ("door", "window"):
        shutil.copy(folder / "ward.json", folder / f"{camera}.json")
        for part in (1, 2):
            _write_video(folder / f"{camera}/part{part}.mp4", frames[part - 1 :: 5])
    cv2.imwrite(str(_new(folder / "photos/visit.jpg")), next(read_frames(ward)).picture[..., ::-1])
    write_openpose(folder / "openpose-output", {number: [standing()] for number in range(25)})
    write_labels(_new(folder / "rooms/room-labels.jsonl"), _LABELS)
    (folder / "other.csv").write_text("gaze_x,gaze_y\n" + "1,0\n" * _LABELS, encoding="utf-8")
