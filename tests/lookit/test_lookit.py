"""`lookit` from end to end, on the package's sample study."""

import shutil
import zipfile

import pandas as pd
import pytest
from lookit.downloads import RESPONSES, SAMPLE, VIDEOS, sample_entries, write_csvs, write_json
from manual import commands_of

from lookwise.analysis.measure import measure
from lookwise.errors import InputError, UsageError
from lookwise.lookit.run import code_lookit
from lookwise.report.children import exclusion_steps
from lookwise.report.contents import read_contents

FIRST, MIRRORED, JSPSYCH, WITHDRAWN = (entry["response"]["uuid"] for entry in sample_entries())
TOTALS = ["left_ms", "right_ms", "away_ms", "missing_ms"]


@pytest.fixture(scope="module")
def coded(tmp_path_factory):
    return code_lookit(SAMPLE / "download", tmp_path_factory.mktemp("results"), workers=2)


@pytest.fixture
def out(coded, tmp_path):
    """A copy of the results, in which a rerun finds every video observed."""
    return shutil.copytree(coded.report.parent, tmp_path / "results")


def rerun(out, entries, **options):
    return code_lookit([VIDEOS, write_json(entries, out.parent / "new.json")], out, **options)


def files_of(response, folder):
    return [path for path in folder.rglob("*") if response in path.name and path.is_file()]


def test_looking_times_are_the_true_ones(coded):
    truth = pd.read_csv(SAMPLE / "truth.csv", index_col=["response", "trial"])
    trials = coded.trials.set_index(["response", "trial"])
    assert set(trials.index) == set(truth.index)
    trials = trials.reindex(truth.index)
    assert (trials[TOTALS[:3]] - truth[TOTALS[:3]]).abs().max(axis=None) < 300
    ours, true = (t[TOTALS[:2]].sum(axis=1).groupby("response").sum() for t in (trials, truth))
    assert list(ours) == pytest.approx(list(true), rel=0.05)


def test_each_visit_has_its_own_mirroring(coded):
    responses = coded.responses.set_index("response")
    assert responses["mirrored"].to_dict() == {FIRST: "no", MIRRORED: "yes", JSPSYCH: "assumed no"}
    assert list(responses.loc[[FIRST, MIRRORED], "visit"]) == [1, 2]
    assert responses.loc[[FIRST, MIRRORED], "calibration_accuracy"].min() > 0.9


def test_lost_video_is_missing_and_listed(coded):
    last = coded.trials.groupby("response").last()
    assert last.loc[MIRRORED, "missing_ms"] == pytest.approx(1400, abs=70)
    assert "video_ends_early" in last.loc[MIRRORED, "flags"]
    assert list(last.loc[JSPSYCH, ["away_ms", "coverage", "exclude"]]) == [0, 0, True]
    reasons = coded.skipped["reason"].value_counts().to_dict()
    assert reasons == {"consent clip": 3, "withdrawn": 1, "video absent": 1}
    responses, trials, _ = exclusion_steps(read_contents(coded.report.parent))
    assert (responses.left_out, trials.total) == ({"withdrawn": [WITHDRAWN]}, 6)


def test_consent_clips_and_withdrawn_videos_are_not_even_unpacked(coded):
    assert not files_of("consent", coded.report.parent) + files_of(WITHDRAWN, coded.report.parent)


def test_evidence_from_one_side_flips_nothing(out):
    entries = sample_entries()
    events = entries[0]["exp_data"]["1-calibration"]["eventTimings"]
    events[0]["location"] = "right"  # the child looks left then, as a mirrored one would seem to
    first = rerun(out, entries).responses.set_index("response").loc[FIRST]
    assert first["mirrored"] == "assumed no"


def test_targets_out_of_full_screen_are_not_used(out):
    entries = sample_entries()
    events = entries[1]["exp_data"]["1-calibration"]["eventTimings"]
    events.insert(2, events[1] | {"eventType": "exp-lookit-calibration:leftFullscreen"})
    responses = rerun(out, entries).responses.set_index("response")
    assert responses.loc[MIRRORED, "mirrored"] == "assumed no"


def test_a_wrong_word_on_mirroring_swaps_sides_and_fails_the_check(coded, out):
    trials = rerun(out, sample_entries(), mirrored={FIRST[:8]: True}).trials.iloc[:2]
    assert list(trials["left_ms"]) == pytest.approx(list(coded.trials["right_ms"][:2]), abs=200)
    assert trials["flags"].str.contains("calibration_doubtful").all()


def test_a_later_withdrawal_leaves_every_table_and_can_be_deleted(out, cli):
    entries = sample_entries()
    entries[0]["response"]["withdrawn"] = True
    newer = write_json(entries, out.parent / "newer.json")
    result = code_lookit([RESPONSES, newer], out)  # the videos are those of the first run
    assert set(result.trials["response"]) == {MIRRORED, JSPSYCH}
    assert "--delete-withdrawn" in result.warnings[0]
    assert not measure(out).trials["recording"].str.contains(FIRST).any()
    assert files_of(FIRST, out / ".withdrawn")

    run = cli("lookit", SAMPLE / "download", "-o", out, "--delete-withdrawn")  # the older download
    assert run.exit_code == 0
    assert not list(out.rglob(f"*{FIRST}*"))
    assert FIRST not in (out / "trials.csv").read_text(encoding="utf-8")
    assert files_of(MIRRORED, out)


def test_a_withdrawal_holds_when_the_run_then_fails(out):
    entries = sample_entries()
    entries[0]["exp_data"]["4-exit-survey"]["withdrawal"] = True
    with pytest.raises(UsageError, match="Peekbank"):
        rerun(out, entries, exports=["peekbank"])
    assert set(pd.read_csv(out / "trials.csv")["response"]) == {MIRRORED, JSPSYCH}


def test_with_nobody_to_code_the_tables_are_empty(tmp_path):
    entries = sample_entries()
    entries[0]["response"]["is_preview"] = entries[1]["response"]["is_preview"] = True
    entries[2]["consent"]["ruling"] = "pending"
    result = rerun(tmp_path / "results", entries)
    assert pd.read_csv(tmp_path / "results" / "trials.csv").empty
    assert set(result.skipped["reason"]) == {"preview", "withdrawn", "consent not accepted"}
    assert not files_of("videoStream", tmp_path)


def test_no_name_or_birth_date_is_copied(out):
    entries = sample_entries()
    for entry in entries:
        entry["child"] |= {"name": "Zebulon", "birthday": "2019-03-07", "age_in_days": 98765}
        entry["response"]["conditions"] = {"1-x": {"conditionNum": 2, "greeting": "Zebulon"}}
    entries[0]["exp_data"]["4-exit-survey"]["birthDate"] = "2019-03-07"
    entries[2]["exp_data"][1]["stimulus"] = "<p>Look, Zebulon!</p><img src='img/cat.png'>"
    result = rerun(out, entries)
    assert set(result.responses["condition_number"]) == {"2"}
    assert "cat" in set(result.trials["stimulus"])
    for path in (path for path in out.rglob("*") if path.suffix in (".csv", ".json", ".html")):
        text = path.read_text(encoding="utf-8")
        assert not any(secret in text for secret in ("Zebulon", "2019-03-07", ",98765"))
    with pytest.raises(UsageError, match="never copied"):
        rerun(out, entries, fields=["birthDate"])


def test_csvs_and_a_folder_of_videos_give_the_same_trials(coded, out):
    folder = write_csvs(sample_entries(), out.parent / "download")
    zipfile.ZipFile(VIDEOS).extractall(folder / "videos")
    pd.testing.assert_frame_equal(code_lookit(folder, out).trials, coded.trials)


def test_a_design_gives_reaction_times_and_exports(out, cli):
    design = out.parent / "design.csv"
    design.write_text("stimulus,target_side,word_onset_ms\nball-drop,right,300\n", encoding="utf-8")
    exports = ["--export", "eyetrackingr", "--export", "peekbank"]
    times = {}
    for lag in (0, 100):
        options = ["--design", design, "--stimulus-lag-ms", lag, *exports]
        assert cli("lookit", SAMPLE / "download", "-o", out, *options).exit_code == 0
        trials = pd.read_csv(out / "trials.csv")
        assert set(trials["stimulus_lag_ms"]) == {lag}
        times[lag] = trials["reaction_time_ms"]
    assert (times[0] - times[100]).median() == 100
    samples = pd.read_csv(out / "eyetrackingr.csv")
    sampled = samples.groupby(["participant", "trial"], sort=False)["left"].sum() * 25
    assert list(sampled) == pytest.approx(list(trials["left_ms"][~trials["exclude"]]), abs=80)
    assert set(samples["child"]) == set(trials["child"])
    assert set(pd.read_csv(out / "peekbank/administrations.csv")["lab_age"]) == {360}
    assert len(pd.read_csv(out / "peekbank_trials.csv")) == 3


def test_a_paused_trial_stays_excluded_in_measure(out):
    entries = sample_entries()
    entries[0]["exp_data"]["2-ball-drop"]["eventTimings"][1]["eventType"] = (
        "exp-lookit-video:pauseStudy"
    )
    trials = rerun(out, entries).trials
    again = measure(out / FIRST, trials=out / "trials.csv").trials
    assert list(trials["exclude"][:2]) == list(again["exclude"]) == [True, False]
    assert list(again["left_ms"]) == list(trials["left_ms"][:2])


def test_a_lab_can_exclude_trials_and_copy_fields(out):
    entries, design = sample_entries(), out.parent / "design.csv"
    entries[2]["exp_data"][1]["response"] = "f"
    design.write_text(f"response,name,exclude_reason\n{FIRST},ball-drop,fussy\n", encoding="utf-8")
    trials = rerun(out, entries, design=design, fields=["response"]).trials
    assert list(trials["exclude"][:3]) == [True, False, False]
    assert list(trials["data_response"].dropna()) == ["f"]


def test_a_bad_zip_entry_fails_alone_and_stays_in_the_folder(tmp_path, cli):
    with (
        zipfile.ZipFile(VIDEOS) as sample,
        zipfile.ZipFile(tmp_path / "videos.zip", "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        _, calibration, drop, float_ = (name for name in sample.namelist() if FIRST in name)
        archive.writestr(f"../../{drop}", sample.read(drop))
        archive.writestr(calibration, b"not a video")
        archive.writestr(float_, bytes(20_000_000))
        archive.writestr("../holiday.mp4", b"")
    out = tmp_path / "a" / "b" / "results"
    run = cli("lookit", tmp_path / "videos.zip", RESPONSES, "-o", out)
    assert run.exit_code == 1
    assert "not a readable video" in run.output and "would unpack to 19 MB" in run.output
    assert [path.name for path in tmp_path.rglob("*.*") if out not in path.parents] == [
        "videos.zip"
    ]
    assert list(pd.read_csv(out / "trials.csv")["coverage"][:2]) == [1, 0]
    assert "holiday.mp4" in set(pd.read_csv(out / "skipped.csv")["item"])


@pytest.mark.parametrize(
    ("inputs", "message"), [([VIDEOS], "all-responses JSON"), ([RESPONSES], "holds no video")]
)
def test_half_a_download_is_refused(tmp_path, cli, inputs, message):
    run = cli("lookit", *inputs, "-o", tmp_path)
    assert run.exit_code == 2 and message in run.output


def test_a_labs_own_peekbank_tables_in_a_study_are_never_removed(out):
    (out / "peekbank").mkdir()
    (out / "peekbank/subjects.csv").write_text("ours", encoding="utf-8")
    entries = sample_entries()
    entries[0]["response"]["withdrawn"] = True
    with pytest.raises(InputError, match=r"subjects\.csv: it is not from an earlier lookit"):
        rerun(out, entries)
    assert (out / "peekbank/subjects.csv").is_file() and not (out / FIRST).exists()


def test_a_labs_own_trials_are_never_replaced(tmp_path):
    (tmp_path / "trials.csv").write_text("ours", encoding="utf-8")
    with pytest.raises(UsageError, match="not from an earlier lookit"):
        code_lookit(SAMPLE / "download", tmp_path)


def test_it_takes_the_options_of_screen_and_measure():
    options = commands_of()
    of_other_input = {"inputs", "codes", "--stills", "--trials", "--videos", "--fps", "--visits"}
    assert (options["screen",] | options["measure",]) - options["lookit",] == of_other_input


def test_labels_a_face_and_habituation_are_used_and_remembered(coded, out, cli):
    name = coded.trials["recording"][0]
    labels = out.parent / f"{name.partition('/')[2]}.csv"
    labels.write_text("onset_ms,offset_ms,look\n0,5000,left\n", encoding="utf-8")
    face = pd.read_csv(out / f"{name}.frames.csv").iloc[0]
    point = f"{FIRST[:8]}={face.face_x + face.face_w / 2},{face.face_y + face.face_h / 2}"
    words = ["--labels", labels, "--sides", "participant", "--face", point, "--habituation", "peak"]
    assert cli("lookit", SAMPLE / "download", "-o", out, *words).exit_code == 0
    again = rerun(out, sample_entries(), settings={"habituation_trials": 1})
    assert (again.kept, again.trials["left_ms"][0]) == (["--habituation peak"], 4000)
    assert again.responses["habituation_criterion_ms"][0] >= 2000
    assert '"x":' in (out / f"{name}.settings.json").read_text(encoding="utf-8")
    again = rerun(out, sample_entries(), forget=["labels", "habituation", "face"])
    pd.testing.assert_frame_equal(again.trials, coded.trials)


def test_counterbalanced_pictures_go_from_the_download_to_each_childs_row(out):
    entries, design = sample_entries()[:2], out.parent / "design.csv"
    design.write_text("name,target,condition\nball-drop,cup,a\nball-float,dog,b\n")
    for entry, sides in zip(entries, (["left", "right"], ["right", "left"]), strict=True):
        images = [{"src": n, "position": s} for n, s in zip(["cup", "dog"], sides, strict=True)]
        for frame in ("2-ball-drop", "3-ball-float"):
            entry["exp_data"][frame]["images"] = images
    children = rerun(out, entries, design=design).children
    truth = pd.read_csv(SAMPLE / "truth.csv")[:4]
    right = truth["right_ms"] / (truth["left_ms"] + truth["right_ms"])
    expected = [1 - right[0], right[1], right[2], 1 - right[3]]
    assert list(children["mean_proportion_target"]) == pytest.approx(expected, abs=0.05)
    assert children[["visit", "condition"]].to_numpy().tolist() == [
        [visit, condition] for visit in (1, 2) for condition in "ab"
    ]
