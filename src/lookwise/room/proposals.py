"""`lookwise regions`: a room's objects as regions, found by DETR.

This is the only module that can open a connection. It fetches the model, and sends no picture.
"""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from lookwise.codes.arrays import Floats, Picture
from lookwise.errors import InputError, UsageError
from lookwise.media.frames import read_frames
from lookwise.media.index import index_video, unreadable
from lookwise.media.overlay import draw_text
from lookwise.parallel.batch import Progress, steps_of
from lookwise.results.files import atomic, write_json
from lookwise.room.regions import CHECK_PICTURE

DETR = "facebook/detr-resnet-50"
OBJECTS = {
    "tv": "television",
    "dining table": "table",
    "bed": "bed",
    "laptop": "laptop",
    "book": "book",
    "cup": "cup",
}
"""COCO's classes, and the names that their regions get."""

_LEAST_SCORE = 0.6
_SAME_PLACE = 0.5  # intersection over union
_MOST_FRAMES = 100
_LEAST_PICTURE_PX = 960
_COLOUR = (240, 228, 66)


@dataclass(frozen=True)
class Thing:
    name: str
    box: Floats
    """Left, top, right and bottom, in pixels."""
    score: float


@dataclass(frozen=True)
class ProposedRegions:
    things: list[Thing]
    path: Path
    picture: Path


def propose_regions(
    video: str | Path,
    out: str | Path,
    *,
    model: str | Path | None = None,
    frames: int = 5,
    progress: Progress | None = None,
) -> ProposedRegions:
    """Write the objects that stay in place in a video or photo as LabelMe's JSON, for `regions=`.

    A picture to check them by is written beside it, as `<name>.regions.png` for `<name>.json`.

    Parameters
    ----------
    model
        A folder that holds DETR's files. Without it, they come from the Hugging Face hub.
    frames
        How many frames to look at, spread over the video. An object must be in half of them.
    """
    video, out = Path(video), Path(out)
    picture_file = out.with_name(out.stem.removesuffix(".regions") + CHECK_PICTURE)
    if out.suffix.lower() != ".json":
        raise UsageError(f"{out}: the name of a regions file must end in .json.")
    if out.exists():
        raise UsageError(f"{out} exists, and may hold regions that you drew. Give another name.")
    if not 1 <= frames <= _MOST_FRAMES:
        raise UsageError(f"--frames must be from 1 to {_MOST_FRAMES}.")
    if not video.is_file():
        raise InputError(video, "no such file", "Check the path")
    if picture_file.resolve() == video.resolve():
        raise UsageError(f"The picture to check would replace {video}. Give another name.")
    pictures = _spread_frames(video, frames)
    detect, advance = load_detector(model), steps_of(progress, video.name, len(pictures))
    sightings = []
    for picture in pictures:
        sightings.append(detect(picture))
        advance(1)
    things = lasting_things(sightings)
    _draw(pictures[len(pictures) // 2], things, picture_file)
    write_json(_as_labelme(things, video, pictures[0]), out)
    return ProposedRegions(things, out, picture_file)


def load_detector(folder: str | Path | None) -> Callable[[Picture], list[Thing]]:
    """Give a function that finds `OBJECTS` in a picture."""
    if not all(map(find_spec, ("timm", "torch", "transformers"))):
        raise UsageError("Finding objects needs DETR. Install lookwise with its `regions` extra.")
    if folder is not None and not Path(folder).is_dir():
        raise UsageError(f"{folder} is no folder. Give one that holds the files of {DETR}.")
    model = DETR if folder is None else Path(folder)
    # The libraries read these when they are imported.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    import torch
    from safetensors import SafetensorError
    from transformers import DetrForObjectDetection, DetrImageProcessor

    try:
        processor = DetrImageProcessor.from_pretrained(model)
        network = DetrForObjectDetection.from_pretrained(model, use_safetensors=True)
    except (OSError, RuntimeError, SafetensorError, ValueError) as error:
        remedy = "Connect to the internet once, or give --model a folder with DETR's files"
        raise InputError(model, "the model cannot be loaded", remedy) from error

    def detect(picture: Picture) -> list[Thing]:
        inputs = processor(picture, return_tensors="pt", input_data_format="channels_last")
        with torch.inference_mode():
            outputs = network(**inputs)
        (found,) = processor.post_process_object_detection(
            outputs, _LEAST_SCORE, [picture.shape[:2]]
        )
        classes: Any = network.config.id2label
        boxes = found["boxes"].numpy().clip(0, 2 * picture.shape[1::-1])
        hits = zip(found["labels"].tolist(), boxes, found["scores"].tolist(), strict=True)
        return [Thing(OBJECTS[classes[n]], *hit) for n, *hit in hits if classes[n] in OBJECTS]

    return detect


def lasting_things(sightings: Sequence[Sequence[Thing]]) -> list[Thing]:
    """Keep what is at one place in half of the frames or more. Twins are numbered from the left."""
    groups: list[list[tuple[int, Thing]]] = []
    hits = [(frame, thing) for frame, things in enumerate(sightings) for thing in things]
    for frame, thing in sorted(hits, key=lambda hit: -hit[1].score):
        same = (group for group in groups if _overlap(group[0][1].box, thing.box) > _SAME_PLACE)
        if (group := next(same, None)) is None:
            groups.append(group := [])
        group.append((frame, thing))
    kept = [
        _usual([thing for _, thing in group])
        for group in groups
        if 2 * len({frame for frame, _ in group}) >= len(sightings)
    ]
    totals, numbers, things = Counter(thing.name for thing in kept), Counter[str](), []
    for thing in sorted(kept, key=lambda thing: (thing.name, thing.box[0])):
        numbers[thing.name] += 1
        name = f"{thing.name} {numbers[thing.name]}" if totals[thing.name] > 1 else thing.name
        things.append(Thing(name, thing.box, thing.score))
    return things


def _usual(things: Sequence[Thing]) -> Thing:
    """Give one object from its sightings, of which the surest comes first."""
    box = np.median([thing.box for thing in things], axis=0)
    return Thing(things[0].name, box, float(np.mean([thing.score for thing in things])))


def _overlap(one: Floats, other: Floats) -> float:
    shared = (np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2])).clip(0).prod()
    both = (one[2:] - one[:2]).prod() + (other[2:] - other[:2]).prod()
    return float(shared / max(both - shared, 1e-9))


def _spread_frames(video: Path, count: int) -> list[Picture]:
    """Give frames from evenly spread places, decoding only the chunks that they lie in."""
    index = index_video(video)
    wanted = np.unique(((np.arange(count) + 0.5) / count * index.frames).astype(int))
    pictures, first = [], 0
    for chunk in index.chunks:
        own = wanted[(first <= wanted) & (wanted < first + chunk.frames)] - first
        numbered = zip(range(own.max(initial=-1) + 1), read_frames(video, chunk), strict=False)
        pictures += [frame.picture for number, frame in numbered if number in own]
        first += chunk.frames
    if not pictures:
        raise unreadable(video, "none of its frames can be decoded")
    return [picture for picture in pictures if picture.shape == pictures[0].shape]


def _as_labelme(things: Sequence[Thing], video: Path, picture: Picture) -> dict[str, Any]:
    shapes = [
        {
            "label": thing.name,
            "shape_type": "rectangle",
            "points": np.rint(thing.box).reshape(2, 2).tolist(),
            "flags": {},
            "description": f"proposed by DETR, score {thing.score:.2f}",
        }
        for thing in things
    ]
    height, width = picture.shape[:2]
    about = {"imagePath": video.name, "imageData": None, "imageWidth": width, "imageHeight": height}
    return {"shapes": shapes} | about


def _draw(picture: Picture, things: Sequence[Thing], file: Path) -> None:
    scale = max(_LEAST_PICTURE_PX / max(picture.shape), 1)
    drawn = np.asarray(cv2.resize(picture, None, fx=scale, fy=scale), np.uint8)
    for thing in things:
        left, top, right, bottom = np.rint(thing.box * scale).astype(int).tolist()
        cv2.rectangle(drawn, (left, top), (right, bottom), _COLOUR, max(drawn.shape) // 480)
        draw_text(drawn, f"{thing.name} {thing.score:.2f}", (left, bottom), _COLOUR)
    with atomic(file) as scratch:
        scratch.write_bytes(cv2.imencode(".png", drawn[..., ::-1])[1].tobytes())
