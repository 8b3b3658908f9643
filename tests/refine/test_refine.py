import json

import numpy as np
import pandas as pd
import pytest

from lookwise.analysis.agree import agree
from lookwise.analysis.convert import convert
from lookwise.codes.doubts import STRETCH_MS
from lookwise.codes.timeline import Timeline
from lookwise.formats.model import ReadOptions
from lookwise.refinement.decoding import refine_frames
from lookwise.refinement.icatcher_model import icatcher_model
from lookwise.refinement.run import refine
from lookwise.screen.time_model import default_time_model

AT_30 = ReadOptions(fps=30)
SWAP = {"left": "right", "right": "left"}
either_model = pytest.mark.parametrize("model", [None, icatcher_model()], ids=["plain", "learned"])


def frames_of(script, time_ms=None):
    """Frames that follow (look, seconds) or (look, seconds, confidence) entries."""
    ends = np.cumsum([entry[1] for entry in script]) * 1000
    if time_ms is None:
        time_ms = (np.arange(round(ends[-1] * 0.03)) * 1000 / 30).round(3)
    entries = [script[place] for place in np.searchsorted(ends, time_ms + 0.01)]
    looks = pd.Series([entry[0] for entry in entries])
    return pd.DataFrame(
        {
            "frame": looks.index,
            "time_ms": time_ms,
            "look": looks,
            "confidence": [(*entry, 0.9995)[2] for entry in entries],
            "reason": np.where(looks == "missing", "no face", ""),
            "source": "model",
        }
    )


def refined(script, model, time_ms=None):
    return refine_frames(frames_of(script, time_ms), default_time_model(), model)


def icatcher_file(path, script):
    frames = frames_of(script)
    rows = [
        f"{row.frame}, noface, -1.00"
        if row.look == "missing"
        else f"{row.frame}, {row.look}, {row.confidence:.2f}"
        for row in frames.itertuples()
    ]
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(rows), encoding="utf-8")
    return path


def noisy(seed, right_share):
    """A truth of one-second looks, and a tool's output with short, unsure slips in it."""
    rng = np.random.default_rng(seed)
    truth = np.where(rng.random(60) < right_share, "right", "left").tolist()
    script = []
    for look in truth:
        slip = rng.choice([SWAP[look], "away", "missing"])
        script += [(look, 0.4), (str(slip), 0.1, rng.uniform(0.5, 0.7)), (look, 0.5)]
    return truth, script


@either_model
def test_swapping_the_sides_swaps_the_result(model):
    _, script = noisy(1, 0.7)
    script += [("left", 2), ("missing", 0.5), ("right", 2)]
    one = refined(script, model).frames
    other = refined([(SWAP.get(look, look), *rest) for look, *rest in script], model).frames
    assert list(one["look"].replace(SWAP)) == list(other["look"])
    np.testing.assert_allclose(one["p_left"], other["p_right"], atol=1e-4)


@either_model
@pytest.mark.parametrize("share", [0.15, 0.85])
def test_slips_go_and_a_preference_stays(model, share):
    truth, script = noisy(2, share)
    line = Timeline.of(refined(script, model).looks)
    assert len(line.targets) <= 1.2 * (1 + (np.array(truth[1:]) != truth[:-1]).sum())
    assert line.total("right") / 60_000 == pytest.approx(truth.count("right") / 60, abs=0.02)


@either_model
@pytest.mark.parametrize("steps_ms", [(140, 140), (40, 40), (8, 8), (15, 130)])
def test_shifts_keep_their_times_at_any_frame_rate(model, steps_ms):
    time_ms = np.append(0, np.cumsum(np.random.default_rng(3).uniform(*steps_ms, 2000)))
    script = [("left", 4), ("right", 3), ("away", 4), ("left", 3)]
    result = refined(script, model, time_ms[time_ms < 13_900])
    assert list(result.looks["target"]) == ["left", "right", "away", "left"]
    np.testing.assert_allclose(result.looks["onset_ms"], [0, 4000, 7000, 11_000], atol=200)


@either_model
@pytest.mark.parametrize(
    ("around", "seconds", "look", "reason"),
    [
        ("left", 0.2, "left", ""),
        ("left", 5, "missing", "no face"),
        ("away", 5, "away", "no face"),
        ("away", 30, "missing", "no face"),
    ],
)
def test_a_long_stretch_with_no_face_is_missing_or_says_so(model, around, seconds, look, reason):
    frames = refined([(around, 5), ("missing", seconds), (around, 5)], model).frames
    gap = frames[150:-150]
    assert set(zip(gap["look"], gap["reason"], strict=True)) == {(look, reason)}
    assert set(gap["p_away"].isna()) == {look == "missing"}


@either_model
def test_one_frame_no_face_at_all_and_a_gap_in_the_video(model):
    assert list(refined([("left", 1 / 30)], model).frames["look"]) == ["left"]
    assert list(refined([("missing", 3)], model).looks["target"]) == ["missing"]
    time_ms = np.append(np.arange(0.0, 3000, 40), np.arange(9000, 12_000, 40))
    looks = refined([("left", 6), ("right", 6)], model, time_ms).looks
    assert list(looks["target"]) == ["left", "missing", "right"]
    assert list(looks["onset_ms"]) == [0, 3000, 9000]


@either_model
def test_the_look_is_the_likeliest_and_human_frames_are_kept(model):
    frames = frames_of(noisy(4, 0.5)[1])
    frames.loc[100, ["look", "reason", "source"]] = ["away", "", "human"]
    result = refine_frames(frames, default_time_model(), model).frames.dropna()
    chances = result[["p_left", "p_right", "p_away"]]
    assert (chances.idxmax(axis=1) == "p_" + result["look"]).all()
    np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-3)
    assert list(result.loc[100, ["look", "p_away", "source"]]) == ["away", 1, "human"]


def test_rows_picked_from_a_table_keep_their_looks():
    frames = frames_of([("left", 3), ("right", 3)])[::3]
    assert list(refine_frames(frames, default_time_model()).looks["onset_ms"]) == [0, 3000]


@either_model
def test_the_unsure_stretch_ranks_first(model):
    unsure = [("left", 0.1, 0.55), ("right", 0.1, 0.55)] * 10
    doubts = refined([("left", 20), *unsure, ("left", 20)], model).doubts
    assert doubts["onset_ms"][0] == pytest.approx(20_000, abs=500)
    doubts = doubts.sort_values("onset_ms")
    assert (doubts["offset_ms"] - doubts["onset_ms"]).min() >= STRETCH_MS - 0.01
    assert (doubts["onset_ms"] >= doubts["offset_ms"].shift(fill_value=0)).all()


@pytest.mark.parametrize(
    ("words", "look"),
    [((), "right"), (("--mirrored",), "left"), (("--sides", "participant"), "left")],
)
def test_the_command_writes_the_participants_sides(cli, tmp_path, words, look):
    icatcher_file(tmp_path / "old/child.txt", [("left", 5)])
    out = tmp_path / "old/refined"
    for _ in range(2):  # the second run finds the first inside its input
        done = cli("refine", tmp_path / "old", "-o", out, "--fps", 30, *words)
        assert done.exit_code == 0, done.output
    endings = {"frames.csv", "looks.csv", "doubts.csv", "run.json", "settings.json", "original"}
    assert {path.name for path in out.glob("[!.]*")} == {f"child.{ending}" for ending in endings}
    frames = pd.read_csv(out / "child.frames.csv")
    assert set(frames["look"]) == {look} and frames[f"p_{look}"].min() > 0.5
    run = json.loads((out / "child.run.json").read_bytes())
    assert run["settings"]["observation_model"] == "icatcher"
    assert (run["sides"]["mirrored"] == "yes") == ("--mirrored" in words)


def test_on_and_off_give_the_single_layout(tmp_path):
    script = [("on", 3), ("off", 0.1), ("on", 1), ("missing", 0.3), ("on", 3), ("off", 3)]
    (result,) = refine(icatcher_file(tmp_path / "a.txt", script), tmp_path / "out", AT_30).results
    assert list(result.looks["target"]) == ["on", "away"]
    assert result.frames["p_left"].isna().all() and result.observation_model == "plain"


def test_owlet_and_openface_get_the_time_model(tmp_path):
    frames = frames_of([("left", 3), ("right", 0.1), ("left", 3), ("missing", 4), ("right", 3)])
    seen = frames["look"] != "missing"
    owlet = {
        "Time": frames["time_ms"],
        "X_coord": np.where(seen, 100, np.nan),
        "Tag": frames["look"].where(seen),
    }
    openface = {
        "frame": frames["frame"] + 1,
        "timestamp": frames["time_ms"] / 1000,
        "success": seen * 1,
        "gaze_angle_x": np.where(frames["look"] == "left", 0.2, -0.2),
    }
    paths = tmp_path / "owlet.csv", tmp_path / "openface.csv"
    for table, path in zip((owlet, openface), paths, strict=True):
        pd.DataFrame(table).to_csv(path, index=False)
    batch = refine(paths, tmp_path / "out")
    assert len(batch.results) == 2
    for result in batch.results:
        assert list(result.looks["target"]) == ["left", "missing", "right"]
        assert any("unmeasured" in warning for warning in result.warnings)


def test_bad_inputs_are_refused_and_nothing_is_lost(cli, tmp_path):
    source, out = icatcher_file(tmp_path / "old/a.txt", [("left", 5)]), tmp_path / "out"
    convert(source, tmp_path / "mine/a.looks.csv", AT_30)
    (tmp_path / "mine/a.run.json").unlink()  # as if it were the lab's own table
    refine(source, out, AT_30)
    before = {path: path.read_bytes() for path in tmp_path.rglob("?*.*") if path.is_file()}
    for words, status, cause in [
        ((source, "-o", out, "--forget", "fps"), 1, "holds no times"),
        ((source, "-o", out, "--fps", 0.001), 1, "over 6 hours"),
        ((source, "-o", out, "--fps", 30, "--map", "left=center"), 1, "center"),
        ((source, "-o", tmp_path / "mine", "--fps", 30), 1, "already there"),
        ((tmp_path / "mine", "-o", out), 1, "holds looks"),
        ((out, "-o", tmp_path / "twice"), 1, "been through the time model"),
        ((out, "-o", out), 2, "both the input and the output"),
    ]:
        done = cli("refine", *words)
        assert (done.exit_code, cause in done.output) == (status, True), done.output
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("?*.*") if path.is_file()}


def test_real_output_comes_closer_to_a_human(shared, tmp_path):
    """The shipped model saw these recordings, so this only guards against breakage."""
    folder = shared / "lookit-codes"
    files = sorted((folder / "icatcher").glob("*.npz"))[12:15]
    assert not refine(files, tmp_path, AT_30).failures
    after = agree(folder / "coder1", tmp_path).figures["agreement"]
    before = [agree(folder / "coder1", file, AT_30).figures["agreement"] for file in files]
    assert after > np.mean(before) + 0.01


def test_older_icatcher_output_without_confidences_is_refined_by_its_labels(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("".join(f"{n}, left\n" for n in range(30)), encoding="utf-8")
    (result,) = refine(path, tmp_path / "out", ReadOptions(fps=10)).results
    assert (result.observation_model, list(result.looks["target"])) == ("plain", ["right"])
