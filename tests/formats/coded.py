"""Small coding files for tests."""

import json

import pandas as pd

from lookwise.formats.model import ReadOptions
from lookwise.formats.read import read_codes


def put(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="")
    return path


def spans(looks):
    return [tuple(row) for row in looks[["target", "onset_ms", "offset_ms"]].to_numpy(object)]


def read(path, **options):
    return spans(read_codes(path, ReadOptions(**options)).looks)


def looks_of(*stretches, person="participant", start=0):
    """Lay (target, ms) pairs end to end."""
    rows = []
    for target, ms in stretches:
        rows.append((person, target, float(start), float(start + ms), None, "", "model"))
        start += ms
    columns = ["person", "target", "onset_ms", "offset_ms", "confidence", "reason", "source"]
    return pd.DataFrame(rows, columns=columns)


def result(folder, name, looks, mirrored="assumed no", offset_ms=0, layout="sides", times=None):
    """Write what `screen` leaves behind, and give the path of its looks."""
    run = {
        "command": "screen",
        "input": {"path": f"{name}.mp4", "first_frame_offset_ms": offset_ms},
        "settings": {"layout": layout},
        "sides": {"whose": "participant", "mirrored": mirrored, "evidence": "a test"},
    }
    put(folder / f"{name}.run.json", json.dumps(run))
    looks.to_csv(folder / f"{name}.looks.csv", index=False)
    if times is not None:
        at = looks["target"].to_numpy()[looks["onset_ms"].searchsorted(times, side="right") - 1]
        frames = pd.DataFrame({"frame": range(len(times)), "time_ms": times, "look": at})
        frames.to_csv(folder / f"{name}.frames.csv", index=False)
    return folder / f"{name}.looks.csv"
