"""From events to the times of trials. No video is read."""

import json
import os
import zipfile
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import pytest
from lookit.downloads import write_csvs, write_json

from lookwise.errors import InputError, UsageError
from lookwise.formats.lookit_names import VideoName
from lookwise.lookit.design import Design, copy_design
from lookwise.lookit.download import Member, open_download
from lookwise.lookit.plan import plan_response
from lookwise.lookit.responses import read_responses
from recipes.lookit.layout import Step, Visit, lay_out

VISIT = Visit(1, "child", "recordrtc", ())
CLIP = VISIT.video("1-test", 0)
STEPS = (
    Step("calibration", 6000, ("left", "right")),
    Step("ball", 2000, paused=True),
    Step("ball", 5000),
    Step("box", 7000),
)


@pytest.fixture
def plan(tmp_path):
    def make(entry, videos, design=None, files=None, frame_events=None):
        files = files or [write_json([entry], tmp_path / "responses.json")]
        (response,) = read_responses([Member(file, 0) for file in files]).by_uuid.values()
        present = {VideoName.parse(name): Member(Path(name), 0) for name in videos}
        return plan_response(response, present, design or Design(None), frame_events)

    return make


def event(name, wall_ms, stream="wall", kind="exp-lookit-video", **more):
    when = datetime.fromtimestamp((VISIT.start_ms + 3000 + wall_ms) / 1000, UTC).isoformat()
    stream = wall_ms if stream == "wall" else stream
    return {"eventType": f"{kind}:{name}", "timestamp": when, "streamTime": stream} | more


def logged(kind, **moments):
    """Give a frame's events in order. A name's digits only tell it from an earlier one."""
    return [event(n.rstrip("12"), at, kind=f"exp-lookit-{kind}") for n, at in moments.items()]


def with_events(*events, **data):
    return lay_out(VISIT)[0] | {"exp_data": {"1-test": {"eventTimings": events, **data}}}


def times(plan):
    return [(span.onset_ms, span.offset_ms, *span.flags) for span, _ in plan.trials]


@pytest.mark.parametrize("session", [False, True])
@pytest.mark.parametrize("runner", ["pipe", "recordrtc", "jspsych"])
def test_every_runner_gives_the_times_that_were_laid_out(plan, runner, session):
    entry, takes = lay_out(Visit(1, "child", runner, STEPS, session))
    made = plan(entry, [take.file for take in takes])
    laid = [(take, *step) for take in takes for step in take.steps if not step[1].places]
    assert len(made.trials) == len(laid) == 3
    for (span, fields), (take, frame, step, onset) in zip(made.trials, laid, strict=True):
        assert (span.trial, span.video.stem, fields["stimulus"]) == (frame, take.stem, step.name)
        assert span.onset_ms == pytest.approx(onset)
        if runner != "jspsych" or session:
            assert span.offset_ms == pytest.approx(onset + step.length_ms)
    assert [target.place for target in made.targets] == ["left", "right"]
    assert [skip.reason for skip in made.skipped] == ["consent clip"]


@pytest.mark.parametrize("separator", [",", ";"])
@pytest.mark.parametrize("runner", ["pipe", "recordrtc", "jspsych"])
def test_the_csvs_say_what_the_json_says(plan, tmp_path, runner, separator):
    entry, takes = lay_out(Visit(1, "child", runner, STEPS, session=runner != "pipe"))
    folder, videos = write_csvs([entry], tmp_path / "csv", separator), [t.file for t in takes]
    frames = zipfile.ZipFile(folder / "frames.zip")
    files = [folder / "overview.csv", Path(frames.extract(frames.namelist()[0], folder))]
    from_json, from_csv = plan(entry, videos), plan(entry, videos, files=files)
    assert times(from_csv) == times(from_json)
    assert [f for _, f in from_csv.trials] == [f for _, f in from_json.trials]
    assert from_csv.response.about == from_json.response.about
    assert from_csv.skipped == from_json.skipped
    with pytest.raises(UsageError, match="overview CSV"):
        plan(entry, videos, files=files[1:])


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        pytest.param(
            [event("videoStarted", 0, 0), event("trialCompleted", 8000, 8)],
            [(0, 8000)],
            id="whole seconds are seconds",
        ),
        pytest.param(
            [
                event("recorderReady", -60_000, 0),
                event("videoStarted", 40),
                event("nextFrame", 900),
            ],
            [(40, 900)],
            id="a long wait before recording does not turn ms into seconds",
        ),
        pytest.param(
            [event(name, at) for name, at in [("videoStarted", 100), ("videoPaused", 3000)]]
            + [event("videoStarted", 3050), event("trialCompleted", 6000)],
            [(100, 6000, "started_twice")],
            id="a looping video starts once",
        ),
        pytest.param(
            [event("videoStarted", 100), event("videoPaused", 4000), event("nextFrame", 9000)],
            [(100, 4000)],
            id="the video's stop ends a trial that has no end event",
        ),
        pytest.param(
            [event(name, at) for name, at in [("videoStarted", 100), ("pauseTrial", 2000)]]
            + [event("videoStarted", 7000), event("trialCompleted", 9000)],
            [(100, 2000, "paused"), (7000, 9000)],
            id="a restart after a pause is a trial of its own",
        ),
        pytest.param(
            [event(name, at) for name, at in [("videoStarted", 100), ("startTestTrial", 2000)]]
            + [event("stoppingCapture", 8000), event("nextFrame", 12_000, None)],
            [(2000, 8000)],
            id="neither the attention getter nor the upload is part of the test",
        ),
        pytest.param(
            [
                event("videoStarted", -700, 0),
                event("audioStarted", 500, 0.5),
                event("trialCompleted", 4000, 4.0),
            ],
            [(-700, 4000, "time_estimated")],
            id="a start before Pipe began is before the video",
        ),
        pytest.param(
            [
                event("videoStarted", 100),
                event("leftFullscreen", 900),
                event("trialCompleted", 3000),
            ],
            [(100, 3000, "left_fullscreen")],
            id="out of full screen",
        ),
        pytest.param(
            [
                event("videoStarted", 100),
                event("lookawayEndedTrial", 900),
                event("trialCompleted", 990),
            ],
            [(100, 900)],
            id="the first end counts",
        ),
        pytest.param([event("nextFrame", 100)], [], id="no start"),
    ],
)
def test_events_bound_trials(plan, events, expected):
    assert times(plan(with_events(*events), [CLIP])) == expected


def test_a_stream_time_of_unknown_unit_is_not_guessed(plan):
    made = plan(with_events(event("videoStarted", 100, 12)), [CLIP])
    assert not made.trials
    assert "its events have no usable stream time" in [skip.reason for skip in made.skipped]
    assert len(made.videos) == 1


def test_an_old_consent_clip_is_known_by_its_frame(plan):
    assert not plan(with_events(frameType="CONSENT"), [CLIP]).videos
    kind = event("nextFrame", 0) | {"eventType": "exp-video-consent:nextFrame"}
    assert not plan(with_events(kind), [CLIP]).videos


def test_jspsych_without_stream_times_is_marked(plan):
    entry, takes = lay_out(Visit(1, "child", "jspsych", STEPS[2:], session=True))
    entry["exp_data"][-1]["chs_recording"]["start_time_source"] = "fallback"
    videos = [take.file for take in takes]
    assert times(plan(entry, videos)) == [(0, 5000), (5400, 12_400, "time_uncertain")]
    for trial in entry["exp_data"]:
        del trial["chs_recording"]
    uncertain = [(0, 5000, "time_uncertain"), (5000, 12_400, "time_uncertain")]
    assert times(plan(entry, videos)) == uncertain


def test_a_design_matches_names_and_stimuli(plan, tmp_path):
    events = logged("images-audio", displayImages=100, startAudio=600, trialComplete=5000)
    entry = with_events(*events, audioPlayed="https://example.org/mp3/find%20ball.mp3")
    path = tmp_path / "design.csv"
    rows = "Name;Stimulus;Target Side;word_in_audio_ms;Phase\ntest;;;;a\n;Find Ball;L;1500;\nx;;;;b"
    path.write_text(f"Our design\n\n{rows}\n", encoding="utf-8")
    design = Design(copy_design(path))
    ((_, fields),) = plan(entry, [CLIP], design).trials
    assert (fields["target_side"], fields["word_onset_ms"], fields["phase"]) == ("left", 2000, "a")
    assert "match no trial: 6" in design.warnings[0]
    path.write_text("name,target_side\ntest,left\ntest,right\n", encoding="utf-8")
    with pytest.raises(InputError, match="line 3 and an earlier one differ in target_side"):
        plan(entry, [CLIP], Design(copy_design(path)))


def test_lookits_own_example_is_read(plan, shared):
    example = shared / "formats" / "lookit" / "docs_example_response.json"
    made = plan(None, [], files=[example])
    assert made.response.about["child"] == "ccNdL6"
    assert made.response.about["eligibility"].count("Ineligible") == 2
    assert "4-pref-phys-videos" in made.skipped[-1].item


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        pytest.param(
            logged("change-detection", startIntro=50, startTestTrial=900, clearImages=901)
            + logged("change-detection", presentImages=1100, clearImages=3000, nextFrame=5000),
            [(900, 3000)],
            id="change detection ends as its pictures last go",
        ),
        pytest.param(
            logged("change-detection", startTestTrial=900, clearImages=901, presentImages=1100)
            + logged("change-detection", stoppingCapture=1500),
            [(900, 1500)],
            id="a blank between pictures is no end",
        ),
        pytest.param(
            logged("geometry-alternation", startTestTrial=9, presentTriangles=300)
            + logged("geometry-alternation", clearTriangles=3000, nextFrame=7000),
            [(9, 3000)],
            id="as does geometry alternation",
        ),
        pytest.param(
            logged("change-detection", startIntro=50, pauseStudy=3000, clearImages=3001),
            [(3000, 3000, "paused")],
            id="a paused attention getter has no looking",
        ),
        pytest.param(
            logged("preferential-looking", startIntro=10, startCalibration=600)
            + logged("preferential-looking", startTestImages=1800, stoppingCapture=3900),
            [(1800, 3900)],
            id="pictures after a calibration",
        ),
        pytest.param(
            logged("composite-video-trial", startTestVideo=500, pauseVideo=900, startIntro=4000)
            + logged("composite-video-trial", startAlternateVideo=6000, stoppingCapture=9000),
            [(500, 900, "paused"), (6000, 9000)],
            id="the alternate video after a pause",
        ),
        pytest.param(
            logged("story-page", recorderReady=5, startRecording=40, stoppingCapture=7000),
            [(40, 7000)],
            id="a story page begins with its recording",
        ),
        pytest.param(
            logged("images-audio", displayImages=10, failedToStartAudio=30, trialComplete=4000),
            [(10, 4000, "audio_failed")],
            id="a trial without its sound",
        ),
    ],
)
def test_each_kind_of_frame_is_timed_by_its_own_events(plan, events, expected):
    assert times(plan(with_events(*events), [CLIP])) == expected


def test_an_unknown_frame_is_listed_until_its_events_are_given(plan):
    entry = with_events(*logged("ours", videoStarted=100, go=700, stop=2000, nextFrame=3000))
    made = plan(entry, [CLIP])
    assert not made.trials
    assert [skip.item for skip in made.skipped if "exp-lookit-ours" in skip.reason] == ["1-test"]
    made = plan(entry, [CLIP], frame_events={"exp-lookit-ours": ("go", "stop")})
    assert times(made) == [(700, 2000)]


def test_full_screen_is_left_until_a_later_frame_enters_it(plan):
    frames = [
        logged("images-audio", displayImages=100, leftFullscreen=900, trialComplete=1000),
        logged("images-audio", displayImages=1100, trialComplete=2000),
        logged("text", enteredFullscreen=2500),
        logged("images-audio", displayImages=3000, trialComplete=4000),
    ]
    session = VISIT.video("0-start-multiframe", 0)
    data = {f"{n + 1}-test": {"eventTimings": events} for n, events in enumerate(frames)}
    made = plan(with_events() | {"exp_data": data}, [session])
    assert times(made) == [(100, 1000), (1100, 2000, "left_fullscreen"), (3000, 4000)]
    assert not made.skipped


def test_a_frame_that_only_shows_the_camera_lacks_no_video(plan):
    entry = with_events(*logged("video", videoStarted=100, trialCompleted=900), videoId=CLIP)
    named = {"kind": "exp-video-config", "videoId": VISIT.video("0-config", 0)}
    entry["exp_data"]["0-config"] = {"eventTimings": [event("recorderReady", 0, None, **named)]}
    assert not plan(entry, [CLIP]).skipped
    assert plan(entry, []).skipped[0][1:] == (CLIP, "video absent")


def design_of(tmp_path, text):
    (tmp_path / "design.csv").write_text(text, encoding="utf-8")
    return Design(copy_design(tmp_path / "design.csv"))


def test_a_central_cue_is_no_part_of_the_trial_and_moves_no_word(plan, tmp_path):
    images = [
        {"id": "star", "src": "a/star.png", "position": "center"},
        {"id": "a", "src": "a/cup.png", "position": "left", "displayDelayMs": 1500},
        {"id": "b", "src": "a/dog.png", "position": "right", "displayDelayMs": 1500},
    ]
    events = logged("images-audio", displayImages=100, displayImage=1600, displayImage2=1601)
    events[1]["imageId"], events[2]["imageId"] = "a", "b"
    entry = with_events(*events, *logged("images-audio", trialComplete=5000), images=images)
    made = plan(entry, [CLIP], design_of(tmp_path, "name,word_onset_ms\ntest,2000"))
    assert times(made) == [(1601, 5000)]
    assert made.trials[0][1]["word_onset_ms"] == 499


@pytest.mark.parametrize(
    ("data", "side"),
    [
        (
            {
                "images": [
                    {"src": "cup.png", "position": "left"},
                    {"src": "x/Dog.jpg", "position": "right"},
                ]
            },
            "right",
        ),
        (
            {
                "images": [
                    {"src": "cup.png", "left": 60, "width": 30},
                    {"src": "7.png", "id": "dog", "left": "5", "width": "30"},
                ]
            },
            "left",
        ),
        ({"leftImage": "https://example.org/dog.png", "rightImage": "cup.png"}, "left"),
    ],
)
def test_a_design_names_the_target_picture(plan, tmp_path, data, side):
    entry = with_events(*logged("images-audio", displayImages=9, trialComplete=900), **data)
    ((_, fields),) = plan(entry, [CLIP], design_of(tmp_path, "name,target\ntest,dog")).trials
    assert (fields["target_side"], fields["distractor_image"]) == (side, "cup")
    design = design_of(tmp_path, "name,target\ntest,cat")
    assert plan(entry, [CLIP], design).trials[0][1]["exclude_reason"] == "target_not_shown"
    assert "cat" in design.warnings[0]
    with pytest.raises(InputError, match="which showed cup on the"):
        plan(entry, [CLIP], design_of(tmp_path, f"name,target,target_side\ntest,cup,{side}"))


def read_folder(folder):
    with ExitStack() as stack:
        download = open_download([folder], folder / "out", stack)
        found = read_responses(download.data)
        download.pass_over(found.unused, but="design.csv")
    return found, [name for name, _ in download.ignored]


def test_files_without_responses_are_passed_over_and_counted(tmp_path):
    entry = lay_out(VISIT)[0]
    write_json([entry], tmp_path / "responses.json")
    snapshot = {"response": {"uuid": VISIT.response}, "demographic": {"country": "NZ"}}
    write_json([snapshot], tmp_path / "snapshots.json")
    for name in ("broken.json", "notes.csv", "notes.docx", "design.csv"):
        (tmp_path / name).write_bytes(b"{caf\xe9")
    found, ignored = read_folder(tmp_path)
    assert list(found.by_uuid) == [VISIT.response]
    assert sorted(ignored) == ["broken.json", "notes.csv", "notes.docx", "snapshots.json"]
    (tmp_path / "newer.json").write_text(json.dumps([entry])[:-50])
    with pytest.raises(InputError, match="not whole JSON"):
        read_folder(tmp_path)


def test_a_psych_ds_overview_has_bare_quotes_and_pythons_none(tmp_path):
    """`build_overview_str` in lookit-api."""
    entry = lay_out(VISIT)[0]
    entry["response"] |= {"video_privacy": None, "databrary": None}
    header = (
        "response__uuid,response__withdrawn,response__is_preview,response__video_privacy,note\n"
    )
    row = f'"{VISIT.response}","False","False","None",'
    with zipfile.ZipFile(tmp_path / "study--psychds.zip", "w") as archive:
        archive.writestr("data/overview/all_data.csv", header + row + '"said "up", twice"')
        archive.writestr("data/raw/all_responses.json", json.dumps([entry]))
    (tmp_path / "overview.csv").write_text(header + row + '""')
    about = read_folder(tmp_path)[0].by_uuid[VISIT.response].about
    assert (about["video_privacy"], about["databrary"]) == ("private", "no")


def test_a_list_of_previews_alone_takes_nobodys_consent(tmp_path):
    """`Study.responses_for_researcher` in lookit-api."""
    os.utime(write_json([lay_out(VISIT)[0]], tmp_path / "all.json"), (1e9, 1e9))
    write_json([lay_out(Visit(2, "x", "recordrtc", (), preview=True))[0]], tmp_path / "later.json")
    assert not read_folder(tmp_path)[0].by_uuid[VISIT.response].barred
