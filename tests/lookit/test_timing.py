"""From events to the times of trials. No video is read."""

import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest
from lookit.downloads import write_csvs, write_json

from lookwise.errors import InputError, UsageError
from lookwise.formats.lookit_names import VideoName
from lookwise.lookit.design import Design, copy_design
from lookwise.lookit.download import Member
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
    def make(entry, videos, design=None, files=None):
        files = files or [write_json([entry], tmp_path / "responses.json")]
        (response,) = read_responses([Member(file, 0) for file in files]).by_uuid.values()
        present = {VideoName.parse(name): Member(Path(name), 0) for name in videos}
        return plan_response(response, present, design or Design(None))

    return make


def event(name, wall_ms, stream="wall", **more):
    when = datetime.fromtimestamp((VISIT.start_ms + 3000 + wall_ms) / 1000, UTC).isoformat()
    stream = wall_ms if stream == "wall" else stream
    return {"eventType": f"exp-lookit:{name}", "timestamp": when, "streamTime": stream} | more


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
            [event(name, -700, 0) for name in ["displayImages"]]
            + [event("startAudio", 500, 0.5), event("trialComplete", 4000, 4.0)],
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
        pytest.param([event("nextFrame", 100)], [(0, None, "no_start_event")], id="no start"),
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
    events = [event("displayImages", 100), event("startAudio", 600), event("trialComplete", 5000)]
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
    assert [skip.item.split("_")[2] for skip in made.skipped] == ["4-pref-phys-videos"]
