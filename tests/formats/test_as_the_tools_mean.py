"""Cases worked out from each tool's source."""

import json
import plistlib

import pytest
from formats.coded import put, read

from lookwise import InputError, ReadOptions, measure, read_codes

OURS = ReadOptions(sides="participant")


def boris(path, *events):
    codes = {str(n): {"type": "State event", "code": e[1]} for n, e in enumerate(events)}
    observation = {"events": [[time, "", code, "", ""] for time, code in events]}
    return put(path, json.dumps({"behaviors_conf": codes, "observations": {"a": observation}}))


def test_boris_ends_a_state_1_ms_before_the_one_that_excludes_it(tmp_path):
    """`write_event.py`."""
    events = [(0, "right"), (1.449, "right"), (1.45, "away"), (1.549, "away"), (1.55, "left")]
    codes = boris(tmp_path / "a.boris", *events, (3, "left"))
    trials = put(tmp_path / "t.csv", "onset_s,offset_s,target_side,word_onset_s", "0,3,left,1")
    trial = measure(codes, options=OURS, trials=trials).trials.iloc[0]
    assert list(trial[["shift", "reaction_time_ms", "missing_ms"]]) == ["to_target", 450, 0]


def test_only_an_unpaired_look_stops_a_boris_project(tmp_path):
    events = [(0, "left"), (2, "left")]
    assert read(boris(tmp_path / "a.boris", *events, (1, "cries")), sides="participant") == [
        ("left", 0, 2000)
    ]
    with pytest.raises(InputError, match='"right" at 2 s has no start or no stop'):
        read_codes(boris(tmp_path / "a.boris", *events, (2, "right")), OURS)


def test_only_a_faulty_look_stops_a_vcode_file(tmp_path):
    rows = ["0,0,left,(null)", "1999,0,end,(null)"]
    faults = [f"700,{2**64 - 33},talk,(null)", "700,-5,sneeze,(null)", "700,-5,right,delete"]
    assert read(put(tmp_path / "a.txt", *rows, *faults)) == [("right", 0, 2000)]
    with pytest.raises(InputError, match="line 3"):
        read(put(tmp_path / "a.txt", *rows, f"700,{2**64 - 33},outofframe,(null)"))


@pytest.mark.parametrize(
    ("fps", "word_frame"),
    [(30, 21), (25, 18), (60, 43), (30, 22)],
    ids=[30, 25, 60, "early version"],
)
def test_peyecoders_wide_export_at_any_rate(tmp_path, fps, word_frame):
    """`export.py`: the word is at the start of its frame, and each column is one frame."""
    titles = [f"F{(frame - word_frame) * 1000 / fps:.0f}" for frame in range(2 * fps)]
    header = ",".join(["Tr Num,Target Side,Inversion,CritOnset", *titles])
    row = ",".join(["1,R,Response,725", *"0" * fps, *"1" * fps])
    codes = read_codes(put(tmp_path / "a.csv", header, row))
    assert codes.trials["word_onset_ms"][0] == pytest.approx(word_frame * 1000 / fps, abs=0.01)
    assert list(codes.looks["onset_ms"]) == [0, 1000]


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_vcx_gives_its_trial_order_and_its_prescreening(tmp_path, mirrored):
    """`models.py`: a status is text, and the first prescreener's word counts."""
    marks = [(n, "on", "right", 100 * n) for n in (1, 2, 3)]
    marks += [(n, "off", "right", 100 * n + 50) for n in (1, 2, 3)] + [(1, "off", "away", 170)]
    keys = ("Trial", "Trial Status", "Type", "Frame")
    order = {"Target Side": "L", "Critical Onset": 725, "Condition": "x"}
    subject = {
        "Framerate": 25,
        "Responses": {str(n): dict(zip(keys, mark, strict=True)) for n, mark in enumerate(marks)},
        "Trial Order": [
            order | {"Trial Number": n, "Used": "no" if n == 3 else "yes"} for n in (1, 2, 3)
        ],
        "Pre-Screen Information": {
            f"Pre-Screen Array {who}": {"a": {"Eliminate": True, "Reason": "cried", "Trial": trial}}
            for who, trial in ((0, 2), (1, 1))
        },
    }
    (path := tmp_path / "a.vcx").write_bytes(plistlib.dumps({"Subject": subject}))
    trials = measure(path, options=ReadOptions(fps=25, mirrored=mirrored)).trials
    assert list(trials["exclude_reason"]) == ["", "cried", "not used"]
    assert list(trials["exclude"]) == [False, True, True]
    first = trials.iloc[0][["offset_ms", "target_side", "word_onset_ms", "proportion_target"]]
    assert list(first) == [6000, "left", 720, not mirrored]
