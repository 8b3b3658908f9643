"""A sound file of every kind that lookwise reads, and what the commands do with it.

Each kind yields pairs of a file and its use: a function of the file, a folder to write into, and a
source of chance. That is None for a sound file, of which nothing may be refused.
"""

import json
import plistlib
import shutil
from contextlib import suppress
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
from formats.coded import looks_of, put, result
from lookit.downloads import SAMPLE, VIDEOS, sample_entries, write_csvs
from room import bodies

import lookwise
from lookwise import InputError, ReadOptions, UsageError
from lookwise.analysis.convert import write_codes
from lookwise.formats.registry import FORMATS
from lookwise.formats.tables import LATEST_MS
from lookwise.lookit import coding, study
from lookwise.review import requests
from lookwise.review.blind import agreements, draw_sample
from lookwise.review.blind_coding import BlindCoding
from lookwise.review.catalog import Catalog
from lookwise.review.visits import list_visits
from lookwise.review.workspace import Workspace
from lookwise.room.model_files import SHIPPED, load_model
from lookwise.screen import model_files
from lookwise.screen.calibration import Prior
from lookwise.screen.coder import LabModel
from lookwise.screen.settings import ScreenSettings
from lookwise.screen.time_model import default_time_model
from lookwise.training.room.labels import read_labels

WRITERS = [name for name, format in FORMATS.items() if format.write]
LOOKS = looks_of(("left", 1400), ("missing", 200), ("right", 1400), ("away", 500))
TRIALS = [
    "trial,onset_ms,offset_ms,target_side,word_onset_ms",
    "1,0,1500,left,500",
    "2,1500,3500,,",
]
TABLES = {
    "openface.csv": "frame, face_id, timestamp, success, gaze_angle_x|1, 0, 0.0, 1, 0.2|"
    "2, 0, 0.1, 1, -0.2|4, 0, 0.3, 0, 0.3",
    "owlet.csv": "Subject_ID,Time,X-coord,Tag,Trial|s,0,100,Left,a|s,100,700,Right,|s,200,,,b",
    "long.csv": "Sub Num,Trial Number,Target Side,Time,Time Centered,Response|"
    "1,1,L,0,-100,left|1,1,L,100,0,off|1,2,R,0,-100,right",
    "wide.csv": "Sub Num,Tr Num,Target Side,CritOnset,F-33,F0,F33|"
    "1,1,L,100,1,0,-|1,2,R,100,0.5,.,1",
    "aggregated.csv": "Subject,Behavior,Behavior type,Start (s),Stop (s)|a,left,STATE,1,2.5|"
    "a,right,POINT,3,3|a,away,STATE,4,5",
    "tabular.csv": "Time offset (s),0.5|Time,Behavior,Status|1,left,START|2,left,STOP",
    "export.csv": "look.ordinal,look.onset,look.offset,look.code|1,0,1999,left|2,2000,2999,right",
}


def uncrashed(outcome):
    """A batch lists a crash among its failures, where it would pass for a refusal."""
    for failure in getattr(outcome, "failures", ()):
        assert "Please report" not in failure.remedy, failure.cause
    return outcome


def use_codes(path, out, random, **options):
    options = ReadOptions(**{"fps": 10, "sides": "participant"} | options)
    codes = lookwise.read_codes(path, options, sides_if_open=True)
    for _, own in codes.looks.groupby("person"):
        onsets, offsets = own[["onset_ms", "offset_ms"]].to_numpy(float).T
        assert (onsets < offsets).all() and np.allclose(onsets[1:], offsets[:-1])
        assert np.abs([onsets, offsets]).max() <= LATEST_MS
    if random is None:
        return
    options = replace(options, sides=codes.file_sides)
    action = random.choice(
        [
            partial(write_codes, codes, out / "written", random.choice(WRITERS), fps=10),
            partial(lookwise.measure, path, None, options),
            partial(lookwise.measure, path, out, options, exports=["eyetrackingr"]),
            partial(lookwise.agree, path, path, options),
            partial(lookwise.refine, path, out, options),
        ]
    )
    uncrashed(action())


def coding_files(folder):
    codes = lookwise.read_codes(result(folder / "own", "a", LOOKS))
    trials = pd.DataFrame({"trial": ["1", "2"], "onset_ms": [0, 1500], "offset_ms": [1500, 3500]})
    for name in WRITERS:
        path = folder / f"{name}{FORMATS[name].ending}"
        yield write_codes(replace(codes, trials=trials), path, name, fps=10).path, use_codes
    for name, text in TABLES.items():
        yield put(folder / name, *text.split("|")), use_codes
    events = [[time, "", look, "", ""] for time, look in enumerate(["left"] * 2 + ["right"] * 2)]
    project = {
        "behaviors_conf": {look: {"code": look, "type": "State"} for look in ("left", "right")},
        "observations": {"one": {"time offset": 0, "events": events}},
    }
    yield bodies.write(folder / "a.boris", project), use_codes
    marks = {
        str(n): {"Trial": 1, "Trial Status": n < 2, "Type": look, "Frame": 10 * n}
        for n, look in enumerate(["left", "right", "right"])
    }
    (folder / "a.vcx").write_bytes(plistlib.dumps({"Subject": {"Responses": marks}}))
    yield folder / "a.vcx", use_codes

    def use_trials(path, out, random):
        lookwise.measure(codes.path, None, trials=path)
        lookwise.agree(codes.path, codes.path, trials=path)

    yield put(folder / "trials.csv", *TRIALS), use_trials


def _frames():
    return [[bodies.standing(300 + n), bodies.standing(500, yaw=-70)] for n in range(12)]


def room_files(folder):
    frames = _frames()
    mmpose = bodies.write_frames(folder / "mmpose.json", frames)

    def use(path, out, random, option=None):
        given = {"inputs": mmpose, option: path} if option else {"inputs": path}
        batch = uncrashed(lookwise.code_room(out=out, fps=10, workers=1, **given))
        assert random or not batch.failures
        for one in batch.results:
            assert one.gaze["time_ms"].between(0, LATEST_MS).all()
            assert (one.gaze["cone90_deg"].dropna() <= 180).all()

    results = [
        {"image_id": f"{n}.jpg", "keypoints": person.ravel().tolist()}
        for n, people in enumerate(frames[:3])
        for person in people
    ]
    yield mmpose, use
    yield bodies.write(folder / "alphapose.json", results), use
    openpose = bodies.write_openpose(folder / "openpose", dict(enumerate(frames[:3])))
    yield max(openpose.iterdir()), lambda path, *more: use(path.parent, *more)
    boxes = {"toy": [400, 50, 450, 150], "seat:Ada": [250, 50, 350, 150], "ignore": [0, 0, 9, 9]}
    regions = bodies.write_boxes(folder / "regions.json", boxes, imageWidth=640, imageHeight=480)
    yield regions, partial(use, option="regions")
    lens = {
        "camera_matrix": [[500, 0, 320], [0, 500, 240], [0, 0, 1]],
        "distortion": [0.1, 0, 0, 0],
    }
    for model in ("standard", "fisheye"):
        path = bodies.write(folder / f"{model}.json", lens | {"model": model})
        yield path, partial(use, option="lens")
    names = put(folder / "names.csv", "name,time_ms,x,y", "Ada,0,300,100", "Ben,500,500,100")
    yield names, partial(use, option="names")
    yield shutil.copy(SHIPPED["paper"], folder / "model.npz"), partial(use, option="model")

    def use_labels(path, out, random):
        labels = read_labels(path)
        load_model("paper").predict(labels[labels.trainable].keypoints)

    yield bodies.write_labels(folder / "labels.jsonl", 4), use_labels


def screen_models(folder):
    model, settings = LabModel(Prior(), default_time_model(), None), ScreenSettings()
    model_files.save_model(model, folder / "lab.npz", settings, {})

    def use(path, out, random):
        batch = lookwise.code_screen(SAMPLE.with_name("infant.mp4"), folder / "coded", model=path)
        assert not batch.failures and batch.results[0].frames["p_left"].notna().any()

    yield folder / "lab.npz", use


def use_download(paths, out, design=None):
    """Do all that `lookit` does, as if no video could be read."""

    def unreadable(recording, settings, work):
        raise InputError(recording.path, "not a readable video", "Copy it again")

    with patch.object(coding, "watch", unreadable), patch.object(study, "write_page"):
        uncrashed(lookwise.code_lookit(paths, out, design=design, exports=["eyetrackingr"]))


def lookit_files(folder):
    entries = sample_entries()
    for number, entry in enumerate(entries[:3]):
        path = bodies.write(folder / f"{number}.json", [entry])
        yield path, lambda path, out, _: use_download([path, VIDEOS], out)
    tables = write_csvs(entries[1:3], folder / "tables")
    for path in sorted(tables.iterdir()):
        yield path, lambda path, out, _: use_download([tables, VIDEOS], out)
    videos = shutil.copy(VIDEOS, folder / "videos.zip")
    yield videos, lambda path, out, _: use_download([folder / "0.json", path], out)
    rows = ["name,target_side,word_onset_ms,condition", "ball-drop,left,500,a", "ball-float,R,,b"]
    design = put(folder / "design.csv", *rows)
    yield design, lambda path, out, _: use_download([folder / "0.json", VIDEOS], out, path)


def open_in_review(folder):
    workspace = Workspace(catalog := Catalog(folder, None, None))
    json.dumps(list_visits(catalog), allow_nan=False)
    for name in catalog.results:
        workspace.codes(name, "AB", False)
        view = workspace.view(name)
        json.dumps([view.state("AB"), BlindCoding(view, "AB").state()], allow_nan=False)
        view.edit(requests.Undo(kind="undo"), "AB")
    agreements(catalog)


def _use_results(folder, *more):
    """Commands write into results, so each works on a copy."""

    def use(path, out, random):
        shutil.copytree(folder, out)
        actions = [lookwise.write_report, open_in_review, lookwise.apply_human_work, *more]
        actions.append(lookwise.measure)
        for action in random.sample(actions, len(actions)) if random else actions:
            with suppress(*(InputError, UsageError) if random else ()):
                action(out)

    return use


def _our_files(folder, use):
    """Every file of a result, other than the observations and the page."""
    for path in sorted(folder.rglob("*")):
        if path.suffix in (".json", ".jsonl", ".csv") and ".observations" not in str(path):
            yield path, use


def _edit_screen(folder):
    catalog = Catalog(folder, None, None)
    view = Workspace(catalog).view(min(catalog.results))
    look = requests.Look(target="left", first=2, stop=9)
    for asked in (
        requests.Coding(kind="code", looks=[look], mirrored=False),
        requests.Mirrored(kind="mirrored", mirrored=True),
        requests.Excluded(kind="excluded", reason="asleep"),
        requests.Undo(kind="undo"),
    ):
        view.edit(asked, "AB")
    return catalog, view


def refined_results(folder):
    lines = (f"{n}, {look}, 0.90" for n, look in enumerate(["left"] * 15 + ["right"] * 15))
    lookwise.refine(put(folder / "a.txt", *lines), out := folder / "out", ReadOptions(fps=10))
    _edit_screen(out)
    yield from _our_files(out, _use_results(out))


def room_results(folder):
    regions = bodies.write_boxes(folder / "regions.json", {"toy": [400, 50, 450, 150]})
    names = put(folder / "names.csv", "name,time_ms,x,y", "Ada,0,300,100")
    for camera, out in (("a", folder / "other"), ("b", folder / "out")):
        path = bodies.write_frames(folder / f"{camera}.json", _frames())
        lookwise.code_room(
            path, out, fps=10, regions=regions, names=names, start="2026-03-14T08:30"
        )
    view, head = (
        Workspace(Catalog(out, None, None)).view("b"),
        {"frame": 1, "x": 500, "y": 100},
    )
    for asked in (
        requests.Region(kind="region", name="cup", use="target", points=[(0, 0), (9, 0), (9, 9)]),
        requests.Naming(kind="name", who=head, name="Ben"),
        requests.Label(kind="label", who=head, person="Ben", point=(9, 9)),
        requests.Target(kind="target", who=head, target="toy", first=1, stop=5),
    ):
        view.edit(asked, "AB")
    more = (
        lambda out: lookwise.update_room(out / "b.run.json"),
        lambda out: lookwise.merge_rooms([out, folder / "other"], out / "merged"),
    )
    yield from _our_files(out, _use_results(out, *more))


def lookit_results(folder):
    entry = bodies.write(folder / "one.json", [sample_entries()[2]])
    lookwise.code_lookit([entry, SAMPLE / "download" / "videos.zip"], out := folder / "out")
    catalog, view = _edit_screen(out)
    draw_sample(catalog, "AB", ["CD"], 1)
    blind = BlindCoding(view, "CD")
    (trial,) = blind.state()["blind"]
    look = requests.Look(target="left", first=trial["first"], stop=trial["stop"])
    blind.edit(requests.Coding(kind="code", looks=[look], mirrored=False))
    blind.edit(requests.Finish(kind="finish", sample=trial["id"]))
    yield from _our_files(out, _use_results(out))


KINDS = [
    *(coding_files, room_files, screen_models, lookit_files),
    *(refined_results, room_results, lookit_results),
]
