"""From codes to the tables of a paper: pictures, windows, children, exports and reliability."""

import datetime

import openpyxl
import pandas as pd
import pytest
from formats.coded import looks_of, put, result

from lookwise import InputError, MeasureSettings, ReadOptions, Window, agree, measure, write_report
from lookwise.formats.trials import read_trials
from lookwise.measures import peekbank
from lookwise.report.children import exclusion_steps
from lookwise.report.contents import read_contents

L, R, A, M = "left", "right", "away", "missing"
SHIFTING = looks_of((L, 1500), (R, 1500), (L, 1500), (R, 1500))
HEADER = (
    "recording,child,age_months,onset_ms,offset_ms,word_onset_ms,"
    "left_image,right_image,target,condition,item,exclude_reason"
)


@pytest.fixture
def study(tmp_path):
    """Ada's visit has two clips. Bo saw the pictures on the other sides."""
    for name in ("ada1", "ada2", "bo"):
        result(tmp_path / "codes", name, SHIFTING)
    return put(
        tmp_path / "t.csv",
        HEADER,
        "ada1,Ada,18,0,3000,1000,cup.png,dog.png,Dog,familiar,a,",
        "ada1,Ada,18,3000,6000,1000,cup.png,dog.png,cup,novel,b,",
        "ada2,Ada,18,0,3000,500,cup.png,dog.png,dog,familiar,c,",
        "ada2,Ada,18,3000,6000,1000,cup.png,dog.png,cup,novel,d,parent pointed",
        "bo,Bo,20,0,3000,1000,dog.png,cup.png,dog,familiar,a,",
    )


def test_the_target_picture_gives_its_side(study):
    trials = read_trials(study)
    assert list(trials["target_side"]) == [R, L, R, L, L]
    assert trials["distractor_image"][4] == "cup.png"
    study.write_text(study.read_text().replace(",Dog,", ",cat,"))
    with pytest.raises(InputError, match='line 2: "cat" in target is not one of left_image'):
        read_trials(study)


def test_a_child_is_summed_up_over_the_clips_of_its_visit(tmp_path, study):
    settings = MeasureSettings(min_trials=2)
    children = measure(tmp_path / "codes", trials=study, settings=settings).children
    rows = children[["child", "age_months", "condition", "trials", "trials_kept", "flags"]]
    assert rows.to_numpy().tolist() == [
        ["Ada", "18", "familiar", 2, 2, ""],
        ["Ada", "18", "novel", 2, 1, "too_few_trials"],
        ["Bo", "20", "familiar", 1, 1, "too_few_trials"],
    ]
    expected = [(13 / 15 + 8 / 15) / 2, 2 / 15, 2 / 15]
    assert list(children["mean_proportion_target"]) == pytest.approx(expected, abs=1e-4)
    assert list(children["exclude"]) == [False, True, True]
    assert children["mean_reaction_time_ms"][0] == 750


def test_side_bias_and_habituation_are_those_of_the_whole_visit(tmp_path, cli):
    seconds = {"clip1": [8, 8], "clip2": [3, 3]}
    for name, own in seconds.items():  # each look comes after a look away that would end a trial
        parts = [p for s in own for p in [(L, 100), (A, 9900 - s * 1000), (L, s * 1000)]]
        result(tmp_path / "codes", name, looks_of(*parts))
    rows = [f"{name},Ada,{name}{n},{n * 10},{n * 10 + 10}" for name in seconds for n in (0, 1)]
    trials = put(tmp_path / "t.csv", "recording,subject,trial,onset_s,offset_s", *rows)
    words = ["--habituation-trials", 2, "--habituation-rule", "fixed", "--trials", trials]
    assert cli("measure", tmp_path / "codes", "-o", tmp_path / "out", *words).exit_code == 0
    (row,) = pd.read_csv(tmp_path / "out/children.csv").to_dict("records")
    assert (row["habituation_trial"], row["habituation_criterion_ms"]) == ("clip21", 8100)
    assert (row["child"], row["flags"]) == ("Ada", "side_bias")


def test_every_window_gets_its_columns(tmp_path, study, cli):
    words = ["--window-ms", 500, 1500, "--window-ms", -500, 1500, "--trials", study]
    words += ["--named-window", "baseline=-1000,0", "--named-window", "late=-1000,0,end"]
    assert cli("measure", tmp_path / "codes", "-o", tmp_path / "out", *words).exit_code == 0
    first = pd.read_csv(tmp_path / "out/trials.csv").iloc[0]
    names = ["", "_minus500_1500", "_baseline", "_late"]
    assert [first[f"proportion_target{name}"] for name in names] == [1, 0.5, 0, 1]
    assert first["window_baseline_left_ms"] == 1000
    assert pd.read_csv(tmp_path / "out/children.csv")["mean_proportion_target_baseline"][1] == 1
    for wrong in ("baseline=0", "a b=0,1", "late=0,1000,end"):
        done = cli("measure", tmp_path / "codes", "-o", tmp_path / "x", "--named-window", wrong)
        assert done.exit_code == 2


def test_a_named_window_that_was_hardly_coded_has_no_proportion(tmp_path):
    codes = result(tmp_path, "a", looks_of((M, 900), (L, 100), (R, 3000)))
    settings = MeasureSettings(named_windows=(Window("early", 0, 1000),))
    trial = measure(codes, settings=settings).trials.iloc[0]
    assert pd.isna(trial["proportion_right_early"]) and not trial["exclude"]


def test_exports_hold_the_kept_trials_with_the_labs_columns(tmp_path, study):
    out = tmp_path / "out"
    measure(tmp_path / "codes", out, trials=study, exports=["eyetrackingr", "peekbank"])
    for file in ("trials.csv", "recordings.csv", "children.csv", "eyetrackingr.csv"):
        text = (out / file).read_text()
        assert ",FALSE" in text and "False" not in text and "True" not in text
    samples = pd.read_csv(out / "eyetrackingr.csv")
    first = samples.drop_duplicates(["participant", "trial"])
    assert list(first["item"]) == ["a", "b", "c", "a"]
    assert list(first.iloc[3][["child", "age_months", "lab_target"]]) == ["Bo", 20, "dog"]
    assert samples["target"].dtype == bool

    tables = {path.stem: pd.read_csv(path) for path in (out / "peekbank").iterdir()}
    assert {n: " ".join(t) for n, t in tables.items() if n in peekbank.COLUMNS} == peekbank.COLUMNS
    joined = tables["aoi_timepoints"].merge(tables["trials"]).merge(tables["trial_types"])
    joined = joined.merge(tables["administrations"]).merge(tables["subjects"])
    joined = joined.merge(tables["stimuli"], left_on="target_id", right_on="stimulus_id")
    assert len(joined) == len(tables["aoi_timepoints"]) == len(samples)
    assert (joined["aoi"] == "target").sum() == samples["target"].sum()
    columns = ["lab_subject_id", "age", "trial_order", "original_stimulus_label", "target_side"]
    assert joined.drop_duplicates("trial_id")[columns].to_numpy().tolist() == [
        ["Ada", 18, 0, "dog", R],
        ["Ada", 18, 1, "cup", L],
        ["Ada", 18, 2, "dog", R],
        ["Bo", 20, 0, "dog", L],
    ]
    assert len(tables["stimuli"]) == 2
    measure(tmp_path / "codes", out, trials=study)
    assert not (out / "peekbank").exists()


def test_recordings_with_different_columns_share_one_export(tmp_path):
    for name, column in (("a", "item"), ("b", "speaker")):
        result(tmp_path / "codes", name, SHIFTING)
        put(tmp_path / f"trials/{name}.csv", f"onset_ms,offset_ms,{column}", f"0,1000,{name}")
    out = tmp_path / "out"
    measure(tmp_path / "codes", out, trials=tmp_path / "trials", exports=["eyetrackingr"])
    last = pd.read_csv(out / "eyetrackingr.csv").iloc[-1]
    assert last["speaker"] == "b" and pd.isna(last["item"])


def test_the_published_measures_have_their_reliability(tmp_path, cli):
    def coding(name, late_ms):
        parts = []
        for n in range(3):
            first = 1400 + 200 * n + late_ms
            parts += [(L, first), (R, 1000 + 500 * n), (A, 2500), (L, 4500 - first - 500 * n)]
        return result(tmp_path, name, looks_of(*parts))

    rows = [f"{n * 8000},{n * 8000 + 8000},right,1000," for n in range(3)] + ["0,900,right,,fussy"]
    header = "onset_ms,offset_ms,target_side,word_onset_ms,exclude_reason"
    trials, a, b = put(tmp_path / "t.csv", header, *rows), coding("a", 0), coding("b", 100)
    both = agree(a, b, trials=trials)
    assert list(both.trials["reaction_time_b_ms"]) == [500, 700, 900]
    assert list(both.trials["looking_continuous_a_ms"]) == [2400, 3100, 3800]
    assert list(both.trials["end_total_a_ms"]) == [4400, 5100, 5800]
    for name in ("reaction_time", "looking_total", "end_continuous"):
        assert both.figures[f"difference_{name}_ms"] == pytest.approx(100)
    assert both.figures["icc_reaction_time"] == pytest.approx(80_000 / (80_000 + 10_000))
    said = cli("agree", a, b, "--trials", trials, "--look-away-ms", 3000).output
    assert "3 trials, 0 ms apart" in next(line for line in said.split("\n") if "end_total" in line)


def test_people_and_things_are_targets_in_agreement(tmp_path):
    people = [
        looks_of(("Bo", 2000), ("toy", 1000), person="Ada"),
        looks_of(("toy", 3000), person="Bo"),
    ]
    ours = result(tmp_path, "a", pd.concat(people))
    rows = ["0,2000,Ada,Bo", "2000,3000,Ada,toy", "0,3000,Bo,toy"]
    coder = put(tmp_path / "coder.csv", "onset_ms,offset_ms,person,look", *rows)
    assert agree(coder, ours).figures["agreement"] == 1
    run = tmp_path / "a.run.json"
    run.write_text(run.read_text().replace('"screen"', '"room"'))
    put(coder, "onset_ms,offset_ms,person,look", "0,3000,Bo,Toy")
    assert "Only one source has the targets Bo, Toy, toy" in agree(coder, ours).warnings[0]


def test_trials_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me", "notes on the study"])
    sheet = book.create_sheet("trials")
    sheet.append(["Our trials"])
    sheet.append(["Trial", "Onset", "Offset", "Word onset (s)", "Item"])
    sheet.append([1, datetime.time(0, 0, 1, 500_000), datetime.time(0, 1, 4), 1.25, "a, b"])
    book.save(path := tmp_path / "t.xlsx")
    assert read_trials(path).to_numpy().tolist() == [["1", 1500, 64_000, 1250, "a, b"]]
    assert measure(result(tmp_path, "a", SHIFTING), trials=path).trials["left_ms"][0] == 1500
    sheet["D2"], sheet["D3"] = "Word onset (ms)", "1.250"
    book.save(path)
    with pytest.raises(InputError, match="could have a thousands mark"):
        read_trials(path)
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(InputError, match="several of its sheets"):
        read_trials(path)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match="not a readable workbook"):
        read_trials(path)


@pytest.mark.parametrize(
    ("onset", "fps", "ms"),
    [("00:00:01:12", 25, 1480), ("00:10:00:00", 29.97, 600_601), ("00:10:00;00", 29.97, 600_000)],
)
def test_timecodes_count_frames(tmp_path, onset, fps, ms):
    table = put(tmp_path / "t.csv", "onset,offset", f"{onset},01:00:00:00")
    assert read_trials(table, fps)["onset_ms"][0] == pytest.approx(ms, abs=1)


def test_timecodes_take_the_recordings_rate_if_it_is_even(tmp_path):
    table = put(tmp_path / "t.csv", "onset,offset", "00:00:00:10,00:00:02:10")
    even = result(tmp_path, "a", SHIFTING, offset_ms=66, times=list(range(0, 6000, 50)))
    assert list(measure(even, trials=table).trials.iloc[0][["onset_ms", "offset_ms"]]) == [
        500,
        2500,
    ]
    uneven = result(tmp_path, "b", SHIFTING, times=[0, 50, 100, 3000, 3050])
    assert "--fps" in str(measure(uneven, trials=table).failures[0])
    too_slow = measure(uneven, options=ReadOptions(fps=10), trials=table)
    assert "not a timecode at 10 frames" in str(too_slow.failures[0])


def test_a_folder_loses_no_file_in_silence(tmp_path):
    coding = ["onset_ms,offset_ms,look", "0,2000,left"]
    for name in ("kid1.csv", "kid2_alltrials.csv", "kid3.docx"):
        put(tmp_path / name, *coding)
    put(tmp_path / "trials.csv", "onset_ms,offset_ms,target", "0,2000,ball")
    done = measure(tmp_path, options=ReadOptions(sides="participant"))
    assert list(done.recordings["recording"]) == ["kid1", "kid2_alltrials"]
    assert done.warnings == ["2 files were passed over: kid3.docx, trials.csv."]


def test_a_name_matches_however_its_accents_are_spelled(tmp_path):
    trials = put(tmp_path / "t.csv", "recording,onset_ms,offset_ms", "Zo\u00eb,0,1000")
    assert len(measure(result(tmp_path, "Zoe\u0308", SHIFTING), trials=trials).trials) == 1


def test_the_report_counts_who_was_left_out_at_each_step(tmp_path, study):
    result(tmp_path / "codes", "cy", SHIFTING)
    measure(
        tmp_path / "codes", tmp_path / "out", trials=study, settings=MeasureSettings(min_trials=2)
    )
    steps = exclusion_steps(read_contents(tmp_path / "out"))
    assert [(step.total, step.kept) for step in steps] == [(4, 3), (5, 4), (3, 1)]
    assert steps[1].left_out == {"excluded by the lab as “parent pointed”": ["Ada"]}
    assert steps[2].left_out == {"too_few_trials": ["Ada, novel", "Bo, familiar"]}
    page = write_report(tmp_path / "out").read_text(encoding="utf-8")
    assert "Ada, novel; Bo, familiar" in page and "Each child's means" in page
