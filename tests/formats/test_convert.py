import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from formats.coded import looks_of, put, read, result, spans
from hypothesis import given, settings
from hypothesis import strategies as st
from pympi.Elan import Eaf

from lookwise.analysis.convert import convert
from lookwise.codes.timeline import timelines
from lookwise.formats.model import ReadOptions
from lookwise.formats.read import read_codes
from lookwise.formats.registry import FORMATS

WRITERS = [name for name, format in FORMATS.items() if format.write]
LOOKS = looks_of(("left", 400), ("missing", 200), ("right", 400))


def stretches(targets, most):
    return st.lists(st.tuples(targets, st.integers(1, most)), min_size=1, max_size=12)


def timelines_of(looks):
    return {who: (list(t.edges), list(t.targets)) for who, t in timelines(looks).items()}


def there_and_back(source, to, options):
    out = source.parent / "converted" / f"a{FORMATS[to].ending}"
    assert convert(source, out, options, to=to).failures == []
    return read_codes(out, options)


@pytest.mark.parametrize("to", WRITERS)
@settings(max_examples=15)
@given(
    coded=stretches(st.sampled_from(["left", "right", "away", "missing"]), 3000),
    mirrored=st.sampled_from(["yes", "no"]),
    offset_ms=st.integers(0, 500),
)
def test_every_writer_round_trips(to, coded, mirrored, offset_ms):
    per_frame = FORMATS[to].per_frame
    looks = looks_of(*((t, (2 + ms % 20) * 40 if per_frame else ms) for t, ms in coded))
    with tempfile.TemporaryDirectory() as folder:
        source = result(Path(folder), "a", looks, mirrored, offset_ms)
        back = there_and_back(source, to, ReadOptions(videos=Path(folder) / "a.run.json", fps=25))
    assert back.format == to
    assert timelines_of(back.looks) == timelines_of(looks)


NAMES = st.sampled_from(["1", "2", "trial", "lookwise", "a, (b)|c\\", "=SUM(1)", "<é & ü>", "NA"])


@pytest.mark.parametrize("to", ["looks", "table", "elan", "datavyu", "datavyu-csv"])
@settings(max_examples=15)
@given(people=st.dictionaries(NAMES, stretches(NAMES | st.just("missing"), 3000), min_size=1))
def test_several_people_with_free_targets_round_trip(to, people):
    looks = pd.concat([looks_of(*coded, person=who) for who, coded in people.items()])
    with tempfile.TemporaryDirectory() as folder:
        back = there_and_back(result(Path(folder), "a", looks), to, ReadOptions())
    assert timelines_of(back.looks) == timelines_of(looks)


@pytest.mark.parametrize("to", ["vcode", "preflook", "elan", "datavyu"])
def test_trials_survive(tmp_path, to):
    marks = ["0,0,left", "0,0,trial", "299,0,end", "500,0,trial", "600,0,right", "999,0,end"]
    back = there_and_back(put(tmp_path / "a.txt", *marks), to, ReadOptions())
    assert back.trials.to_numpy().tolist() == [["1", 0, 300], ["2", 500, 1000]]
    assert spans(back.looks) == [("right", 0, 600), ("left", 600, 1000)]


@pytest.mark.parametrize(("mirrored", "side"), [("yes", "left"), ("assumed no", "right")])
def test_vcode_gets_the_images_side_and_the_players_clock(tmp_path, cli, mirrored, side):
    source = result(tmp_path, "a", LOOKS, mirrored, offset_ms=66)
    done = cli("convert", source, tmp_path / "a.txt", "--to", "vcode")
    assert f"image's sides (mirrored: {mirrored})" in done.output
    rows = (tmp_path / "a.txt").read_text("utf-8").splitlines()[4:]
    assert rows[:2] == [f"66,0,{side},(null)", "466,200,outofframe,(null)"]


def test_icatcher_gets_a_row_for_each_true_frame(tmp_path, cli):
    source = result(tmp_path, "a", LOOKS, offset_ms=66, times=[0, 390, 400, 900])
    cli("convert", source, tmp_path / "a.txt", "--to", "icatcher")
    cli("convert", source, tmp_path / "a.npz")
    text = "0, right, 1.00\n1, right, 1.00\n2, noface, -1.00\n3, left, 1.00\n"
    assert (tmp_path / "a.txt").read_text("utf-8") == text
    with np.load(tmp_path / "a.npz") as arrays:
        assert arrays["arr_0"].tolist() == [2, 2, -2, 1]
        assert arrays["arr_0"].dtype == np.int64


def test_real_icatcher_text_comes_back_unchanged(tmp_path, shared):
    real = shared / "infant-clips/backlit.icatcher.txt"
    convert(real, tmp_path / "a.frames.csv", ReadOptions(fps=30))
    convert(tmp_path / "a.frames.csv", tmp_path / "a.icatcher.txt")
    assert (tmp_path / "a.icatcher.txt").read_text("utf-8") == real.read_text("utf-8")


def test_pympi_opens_our_elan(tmp_path):
    convert(result(tmp_path, "a", LOOKS), tmp_path / "a.eaf", to_sides="image")
    cells = Eaf(tmp_path / "a.eaf").get_annotation_data_for_tier("participant")
    assert cells == [(0, 400, "right"), (400, 600, "missing"), (600, 1000, "left")]
    assert read(tmp_path / "a.eaf") == spans(LOOKS)


def test_mirroring_is_kept_for_the_way_back(tmp_path, cli):
    cli(
        "convert",
        put(tmp_path / "a.txt", "0,0,left", "9,0,end"),
        tmp_path / "b.looks.csv",
        "--mirrored",
    )
    assert json.loads((tmp_path / "b.run.json").read_text("utf-8"))["sides"]["mirrored"] == "yes"
    cli("convert", tmp_path / "b.looks.csv", tmp_path / "c.vcode.txt")
    assert "0,0,left" in (tmp_path / "c.vcode.txt").read_text("utf-8")


def test_a_rooms_result_without_targets_converts(tmp_path):
    put(tmp_path / "a.run.json", json.dumps({"command": "room", "sides": "image"}))
    source = put(
        tmp_path / "a.looks.csv", "person,target,onset_ms,offset_ms", "1,,0,90", "2,1,0,90"
    )
    back = there_and_back(source, "elan", ReadOptions()).looks
    assert back[["person", "target"]].to_numpy().tolist() == [["1", "missing"], ["2", "1"]]


def test_a_coders_file_is_not_replaced_unasked(tmp_path, cli):
    source, human = result(tmp_path, "a", LOOKS), put(tmp_path / "a.txt", "0,0,left")
    refused = cli("convert", source, human, "--to", "vcode")
    assert (refused.exit_code, human.read_text("utf-8")) == (1, "0,0,left\n")
    assert cli("convert", source, human, "--to", "vcode", "--overwrite").exit_code == 0
    assert cli("convert", source, human, "--to", "vcode").exit_code == 0
    assert cli("convert", source, source, "--overwrite").exit_code == 1


def test_a_folder_is_converted_past_a_bad_file(tmp_path, cli):
    result(tmp_path / "in/visit1", "a", LOOKS, times=[0, 500])
    put(tmp_path / "in/bad.txt", "nothing")
    done = cli("convert", tmp_path / "in", tmp_path / "out", "--to", "elan")
    assert done.exit_code == 1
    assert "bad.txt" in done.output
    assert [p.name for p in (tmp_path / "out/visit1").iterdir()] == ["a.eaf"]


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["b.txt"], 2, "--to"),
        (["b.csv", "--to", "boris"], 2, "does not write"),
        (["b.csv", "--map", "left"], 2, "CODE=LOOK"),
        (["b.looks.csv", "--to-sides", "image"], 2, "cannot have"),
        (["b.npz"], 1, "--fps"),
        (["b.eaf", "--mirrored"], 1, "says mirrored: assumed no"),
        (["b.eaf", "--sides", "image"], 1, "--to-sides"),
        (["b.npz", "--fps", "30", "--map", "left=center"], 1, "no code for center"),
    ],
)
def test_what_cannot_be_done_is_refused(tmp_path, cli, words, status, cause):
    refused = cli("convert", result(tmp_path, "a", LOOKS), tmp_path / words[0], *words[1:])
    assert (refused.exit_code, cause in refused.output) == (status, True)
    assert not (tmp_path / words[0]).exists()
