"""`lookwise trials` writes a player's times, from sounds, pictures and PyHab's log."""

import numpy as np
import pandas as pd
import pytest
import sounds
import videos

import lookwise
from lookwise.errors import UsageError
from lookwise.onsets.pictures import find_in_thumbnails

LOG = """trialNum,trialType,event,time
1,hab,startAttnGetter,50
1,hab,startTrial,50.5
1,hab,endTrial,51.5
1,hab,startAttnGetter,52
1,hab,startTrial,52.5
1,hab,endTrial,54
2,test,startAttnGetter,55
2,test,startTrial,55.5
2,test,endTrial,56.5
3,test,startTrial,57
"""


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """A video whose first frame is at 400 ms, with a chime at 1, 3 and 6 s."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sounds").mkdir()
    chime = sounds.word(1, 2)
    sounds.write(tmp_path / "sounds/chime.wav", chime, codec="pcm_s16le")
    sounds.write(tmp_path / "sounds/unused.wav", sounds.word(3, 4), codec="pcm_s16le")
    heard = sounds.played(8000, (1000, chime), (3000, chime), (6000, chime))
    sounds.write(tmp_path / "kid.mov", heard, codec="pcm_s16le", video_at_ms=400)
    (tmp_path / "kid_trialTiming.csv").write_text(LOG)
    return tmp_path


def test_sounds_give_a_players_times_and_the_stimulis_columns(lab, cli):
    (lab / "stimuli.csv").write_text("Stimulus;Duration (s);target_side\nchime;1,5;left\n")
    videos.write(lab / "mute.mp4", videos.numbered(3))
    options = ["--sounds", "sounds", "--stimuli", "stimuli.csv", "--workers", 1]
    done = cli("trials", "kid.mov", "mute.mp4", "-o", "t.csv", *options)
    assert done.exit_code == 1
    assert "kid: Not found: unused." in done.output
    assert "mute.mp4: it has no sound" in done.output
    table = pd.read_csv("t.csv")
    assert table["onset_ms"].tolist() == pytest.approx([1000, 3000, 6000], abs=1)
    assert table["offset_ms"].tolist() == pytest.approx([2500, 4500, 7500], abs=1)
    assert table.iloc[2, [0, 1, 2, 6]].tolist() == ["kid", 3, "chime", "left"]

    (lab / "kid.csv").write_text("onset_ms,offset_ms,look\n400,3000,left\n3000,8000,right\n")
    reading = ["--sides", "participant", "--videos", "kid.mov"]
    assert cli("measure", "kid.csv", "--trials", "t.csv", "-o", "m", *reading).exit_code == 0
    assert pd.read_csv("m/trials.csv")["proportion_target"].round(2).tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    "sync",
    [
        {"sync_ms": 1500},
        {"sync_ms": 7500, "sync_event": "2:endTrial"},
        {"sounds": "sounds/chime.wav"},
        {"sounds": "sounds", "sync_event": "startAttnGetter"},
    ],
)
def test_pyhabs_log_is_set_by_a_moment_or_a_sound(lab, sync):
    found = lookwise.find_trials("kid.mov", "t.csv", pyhab=".", workers=1, **sync)
    assert found.trials["onset_ms"].tolist() == pytest.approx([1500, 3500, 6500], abs=1)
    assert found.trials["offset_ms"].tolist() == pytest.approx([2500, 5000, 7500], abs=1)
    assert found.trials["trial"].tolist() == ["1 (attempt 1)", "1", "2"]
    assert found.trials["exclude_reason"].notna().tolist() == [True, False, False]
    assert "Trial 3 has no end" in found.warnings[-1]


def test_sounds_that_do_not_fit_the_log_set_nothing(lab):
    (lab / "kid_trialTiming.csv").write_text(
        LOG.replace(",52\n", ",59\n").replace(",55\n", ",70\n")
    )
    found = lookwise.find_trials("kid.mov", "t.csv", pyhab=".", sounds="sounds", workers=1)
    assert "do not fit" in found.failures[0].cause
    assert not (lab / "t.csv").exists()


def test_a_labs_own_table_is_never_replaced(lab):
    options = {"pyhab": ".", "sync_ms": 0, "workers": 1}
    for _ in range(2):
        trials = lookwise.find_trials("kid.mov", "t.csv", **options).trials
    for table in (trials.assign(condition="a"), trials.drop(columns="confidence")):
        table.to_csv("t.csv", index=False)
        with pytest.raises(UsageError, match="Move it"):
            lookwise.find_trials("kid.mov", "t.csv", **options)


@pytest.mark.parametrize(
    "options",
    ["", "--region 1,2,3", "--pyhab .", "--sounds sounds --sync-ms 3", "--region 0,0,2,2"],
)
def test_a_wrong_call_is_refused(lab, cli, options):
    assert cli("trials", "kid.mov", "-o", "t.csv", *options.split()).exit_code == 2


def slides():
    """Give 25 frames a second: blank, a picture, another, blank, a film, blank and the first."""
    rng = np.random.default_rng(0)
    one, other = rng.integers(0, 255, (2, 4, 4, 3), np.uint8).repeat(12, 1).repeat(12, 2)
    blank, film = np.full_like(one, 128), [np.roll(255 - one, 3 * n, axis=1) for n in range(50)]
    return [blank] * 20 + [one] * 30 + [other] * 25 + [blank] * 5 + film + [blank] * 9 + [one] * 25


def test_changes_in_a_region_give_trials_whatever_moves_beside_it(tmp_path):
    shown = slides()
    pictures = map(np.hstack, zip(videos.numbered(len(shown)), shown, strict=True))
    video = videos.write(tmp_path / "call.mp4", list(pictures))
    trials = lookwise.find_trials(video, tmp_path / "t.csv", region=(80, 0, 48, 48)).trials
    assert trials["onset_ms"].tolist() == [800, 2000, 3200, 5560]
    assert trials["offset_ms"].tolist() == [2000, 3000, 5200, 6560]
    assert trials["stimulus"].tolist() == ["picture1", "picture2", "picture3", "picture1"]
    (failure,) = lookwise.find_trials(video, tmp_path / "t.csv", region="90,0,48,48").failures
    assert "128 × 48" in failure.cause


def test_a_patch_that_lights_up_marks_the_trials():
    levels = np.repeat(np.array([20, 230, 20, 230], np.uint8), 30)
    thumbnails = np.broadcast_to(levels[:, None, None, None], (120, 16, 16, 3))
    found = find_in_thumbnails(np.arange(120) * 40.0, thumbnails)
    assert [one.onset_ms for one in found.presentations] == [1200, 3600]
