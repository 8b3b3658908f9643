"""Lookit downloads for the tests, made from the package's sample study."""

import csv
import json
import zipfile
from pathlib import Path

import lookwise

SAMPLE = Path(lookwise.__file__).parent / "samples" / "lookit"
VIDEOS = SAMPLE / "download" / "videos.zip"
RESPONSES = SAMPLE / "download" / "responses.json"


def sample_entries():
    """Give the first visit, the mirrored visit, the jsPsych one and the withdrawn one."""
    return json.loads(RESPONSES.read_bytes())


def write_json(entries, path):
    path.write_text(json.dumps(entries), encoding="utf-8")
    return path


def dotted(value, key=""):
    if not isinstance(value, dict | list):
        return {key: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for name, part in parts for k, v in dotted(part, f"{key}.{name}").items()}


def write_csvs(entries, folder, separator=","):
    """Write the overview CSV and a zip of frame-data CSVs, as Lookit's Psych-DS zip has them."""
    folder.mkdir(exist_ok=True)
    overview = [
        {k[1:].replace(".", "__", 1): v for k, v in dotted(entry | {"exp_data": {}}).items()}
        for entry in entries
    ]
    with (folder / "overview.csv").open("w", encoding="utf-8-sig", newline="") as file:
        columns = list(dict.fromkeys(key for row in overview for key in row))
        writer = csv.DictWriter(file, columns, delimiter=separator)
        writer.writeheader()
        writer.writerows(overview)
    with zipfile.ZipFile(folder / "frames.zip", "w") as archive:
        for number, entry in enumerate(entries):
            header = [
                "response_uuid",
                "child_hashed_id",
                "frame_id",
                "event_number",
                "key",
                "value",
            ]
            rows = [header, *_frame_rows(entry)]
            text = "\n".join(separator.join(f'"{cell}"' for cell in row) for row in rows)
            archive.writestr(f"/data/framedata-per-response/{number}_data.csv", text)
    return folder


def _frame_rows(entry):
    who, frames = [entry["response"]["uuid"], entry["child"]["hashed_id"]], entry["exp_data"]
    if isinstance(frames, list):
        frames = {f"{t['trial_index']}-{t['trial_type']}": t for t in frames}
    yield [*who, "global", 0, "eventType", "exitEarly"]
    for frame, data in frames.items():
        for key, value in dotted(data).items():
            event, key = key.split(".", 3)[2:] if key.startswith(".eventT") else ("", key[1:])
            if key != "frameType":
                yield [*who, frame, event, key, "" if value is None else value]
