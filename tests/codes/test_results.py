import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookwise.codes.looks import looks_from_frames
from lookwise.errors import UsageError
from lookwise.results.files import atomic, unescape, write_table
from lookwise.results.recordings import find_recordings


def names(root, files, inputs):
    for name in files:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)
    found = find_recordings([root / name for name in inputs], root / "out", {".mp4", ".webm"})
    return [recording.name for recording in found]


@pytest.mark.parametrize(
    ("files", "inputs", "expected"),
    [
        (["a/x.mp4", "b/y.1.mp4"], ["a/x.mp4", "b/y.1.mp4"], ["x", "y.1"]),
        (["a/x.mp4", "b/X.mp4"], ["a/x.mp4", "b/X.mp4"], ["a/x", "b/X"]),
        (["a/s/x.mp4", "b/s/x.mp4"], ["a", "b"], ["a/s/x", "b/s/x"]),
        (["a/1/x.MP4", "a/2/x.mp4", "a/notes.txt"], ["a"], ["1/x", "2/x"]),
        (["a/x.mp4", "a/x.webm"], ["a"], ["x.mp4", "x.webm"]),
        (["a/x.mp4", "a/._x.mp4", "a/x.overlay.mp4"], ["a", "a/x.mp4"], ["x"]),
    ],
)
def test_result_names_never_collide(tmp_path, files, inputs, expected):
    assert names(tmp_path, files, inputs) == expected


def test_a_folder_with_no_input_is_a_wrong_call(tmp_path):
    with pytest.raises(UsageError, match="holds no input"):
        names(tmp_path, ["a/notes.txt"], ["a"])


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("old")
    with pytest.raises(OSError, match="full"), atomic(path) as scratch:
        scratch.write_text("half")
        raise OSError("disk full")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    texts = ["=1+1", "@cmd", "'=x", "-2", "plain"]
    write_table(pd.DataFrame({"name": texts, "number": -1.5}), tmp_path / "a.csv")
    table = pd.read_csv(tmp_path / "a.csv")
    assert not table["name"].str.match("[=@+-]").any()
    assert [unescape(text) for text in table["name"]] == texts
    assert (table["number"] == -1.5).all()


@given(st.lists(st.tuples(st.sampled_from([0, 33, 100, 3000]), st.sampled_from("ab")), min_size=1))
def test_looks_cover_all_the_time_without_overlap(frames):
    steps, targets = zip(*frames, strict=True)
    time_ms = np.cumsum([0.0, *steps[1:]])
    looks = looks_from_frames(time_ms, list(targets))
    assert looks["onset_ms"].tolist() == [0, *looks["offset_ms"][:-1]]
    assert (looks["offset_ms"] > looks["onset_ms"]).all()
    assert looks["offset_ms"].iloc[-1] > time_ms[-1]


def test_a_long_gap_between_frames_is_missing():
    looks = looks_from_frames(np.array([0.0, 40, 80, 3000, 3040]), ["left"] * 5)
    assert looks[["target", "onset_ms", "offset_ms", "reason"]].to_numpy().tolist() == [
        ["left", 0, 120, ""],
        ["missing", 120, 3000, "no video"],
        ["left", 3000, 3080, ""],
    ]
