"""`lookit --sounds` measures how late each stimulus was heard."""

import shutil

import sounds
from lookit.downloads import sample_entries, write_json

from lookwise.lookit.run import code_lookit

BALL, SHOE = sounds.word(1, 2, 3), sounds.word(4, 5, 6)


def make_download(folder, lags_ms):
    """One visit whose sounds are logged 500 ms into each video. None is a sound not heard."""
    entry, frames = sample_entries()[0], {}
    folder.mkdir()
    for number, lag_ms in enumerate(lags_ms, 1):
        frame, start_ms = f"{number}-word", 1_700_000_000_000 + 60_000 * number
        owners = f"{entry['study']['uuid']}_{frame}_{entry['response']['uuid']}"
        video = f"videoStream_{owners}_{start_ms}_1"
        # Another trial's word, said just before, is not this one's.
        heard = [(100, SHOE[: sounds.RATE // 2])] + ([(500 + lag_ms, BALL)] if lag_ms else [])
        sounds.write(folder / f"{video}.mp4", sounds.played(3000, *heard), video_at_ms=0)
        events = [
            {
                "eventType": f"exp-lookit-images-audio:{event}",
                "timestamp": f"2023-11-14T22:{20 + number}:{seconds:06.3f}Z",
                "videoId": video,
                "streamTime": seconds,
            }
            for event, seconds in (
                ("displayImages", 0.2),
                ("startAudio", 0.5),
                ("trialComplete", 2.8),
            )
        ]
        data = {"videoId": video, "audioPlayed": "https://example.org/ball.mp3"}
        frames[frame] = data | {"frameType": "DEFAULT", "eventTimings": events}
    entry["response"]["sequence"], entry["exp_data"] = list(frames), frames
    write_json([entry], folder / "responses.json")
    return folder


def test_each_trial_gets_its_own_lag_and_keeps_it(tmp_path):
    download, out = make_download(tmp_path / "download", [180, None, 420]), tmp_path / "study"
    (folder := tmp_path / "sounds").mkdir()
    for name, word in (("ball", BALL), ("shoe", SHOE[: sounds.RATE // 2])):
        sounds.write(folder / f"{name}.wav", word, codec="pcm_s16le")
    trials = code_lookit(download, out, sounds=folder, workers=1).trials
    assert trials["stimulus_lag_ms"].round().tolist() == [180, 300, 420]
    assert trials["flags"].str.contains("lag_estimated").tolist() == [False, True, False]

    shutil.rmtree(folder)
    again = code_lookit(download, out, workers=1)
    assert again.trials["stimulus_lag_ms"].tolist() == trials["stimulus_lag_ms"].tolist()
    assert "sounds is gone" in " ".join(again.warnings)
    assert not code_lookit(download, out, forget=["sounds"]).trials["stimulus_lag_ms"].any()
