"""The tables of a whole study, when its runs are killed or collide."""

from faulty import contents

import lookwise
from lookwise.demo import SAMPLES

DOWNLOAD = SAMPLES / "lookit/download"


def tables(folder):
    return {name: data for name, data in contents(folder).items() if name.endswith(".csv")}


def test_lookit_after_a_kill_and_twice_at_once_gives_the_clean_tables(start, tmp_path):
    clean, out = tmp_path / "clean", tmp_path / "out"
    assert not lookwise.code_lookit(DOWNLOAD, clean).failures
    for ending in ("looks.csv", "trials.csv"):
        fault = f"die_before_placing({ending!r})"
        assert start("lookit", DOWNLOAD, "-o", out, fault=fault).wait() == 137
        assert not (out / "trials.csv").exists()
    assert [run.wait() for run in [start("lookit", DOWNLOAD, "-o", out) for _ in "ab"]] == [0, 0]
    assert contents(out).keys() == contents(clean).keys()
    assert tables(out) == tables(clean)


def test_two_measures_into_one_folder_do_not_mix(study, start, tmp_path):
    windows = {"short": (0, 2000), "long": (0, 6000)}
    runs = [
        start("measure", study / "clean", "-o", "out", "--window-ms", *w) for w in windows.values()
    ]
    for name, window in windows.items():
        settings = lookwise.MeasureSettings(window_ms=window)
        lookwise.measure(study / "clean", tmp_path / name, settings=settings)
    assert [run.wait() for run in runs] == [0, 0]
    assert tables(tmp_path / "out") in [tables(tmp_path / name) for name in windows]
