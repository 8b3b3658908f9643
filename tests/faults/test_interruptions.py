"""After any fault, nothing half-written passes for a result and a rerun gives the same tables."""

import os
import shutil
import signal
import sys

import psutil
import pytest
from faulty import contents, hanging_process, stamps, wait_until

import lookwise

posix = pytest.mark.skipif(sys.platform == "win32", reason="deals the fault as only POSIX can")


def rerun_is_clean(study, out):
    assert not lookwise.code_screen(study / "videos", out).failures
    return contents(out) == contents(study / "clean")


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("how", [pytest.param("ctrl-c", marks=posix), "kill"])
def test_a_stopped_run_leaves_no_worker_and_keeps_its_chunks(study, start, tmp_path, how):
    run = start("screen", study / "videos", "-o", "out", fault="hang_on_second_chunk()")
    hanging_process(tmp_path)
    workers = psutil.Process(run.pid).children(recursive=True)
    if how == "kill":
        run.kill()
    else:
        os.killpg(run.pid, signal.SIGINT)
    output, _ = run.communicate(timeout=120)
    assert run.returncode != 0
    assert "Traceback" not in output
    wait_until(lambda: all(map(has_ended, workers)))
    out = tmp_path / "out"
    kept = stamps(out, "*.npz")
    assert kept
    assert not list(out.glob("*.csv")) + list(out.glob("*.json"))
    assert rerun_is_clean(study, out)
    assert kept.items() <= stamps(out).items()


def test_a_kill_between_two_tables_leaves_no_record_of_a_whole_result(study, start, tmp_path):
    out = shutil.copytree(study / "clean", tmp_path / "out")
    fault = "die_before_placing('looks.csv')"
    assert (
        start("screen", study / "videos/a.mp4", "-o", out, "--mirrored", fault=fault).wait() == 137
    )
    assert (out / "a.frames.csv").read_bytes() != (study / "clean/a.frames.csv").read_bytes()
    assert not (out / "a.run.json").exists()
    assert rerun_is_clean(study, out)


def test_refine_takes_up_what_a_killed_run_left(start, tmp_path):
    codes = tmp_path / "child.txt"
    codes.write_text("".join(f"{n}, {'left' if n < 40 else 'away'}, 0.9\n" for n in range(90)))
    fault = "die_before_placing('looks.csv')"
    assert start("refine", codes, "-o", "out", "--fps", 30, fault=fault).wait() == 137
    for out in ("out", "clean"):
        assert not lookwise.refine(codes, tmp_path / out, lookwise.ReadOptions(fps=30)).failures
    assert contents(tmp_path / "out") == contents(tmp_path / "clean")


def test_a_video_that_crashes_the_decoder_fails_alone(study, start, tmp_path):
    run = start("screen", study / "videos", "-o", "out", fault="crash_the_decoder('b.mp4')")
    output, _ = run.communicate()
    assert run.returncode == 1
    assert "b.mp4: the process that read it crashed" in output
    assert "Traceback" not in output
    others = {name: data for name, data in contents(study / "clean").items() if name[0] != "b"}
    assert contents(tmp_path / "out") == others
    assert rerun_is_clean(study, tmp_path / "out")


def test_a_single_crash_costs_nothing(study, start, tmp_path):
    fault = "crash_the_decoder('b.mp4', only_once=True)"
    assert start("screen", study / "videos", "-o", "out", fault=fault).wait() == 0
    assert (tmp_path / "crashed").exists()
    assert contents(tmp_path / "out") == contents(study / "clean")


@posix
@pytest.mark.parametrize("earlier", [False, True])
def test_a_full_disk_leaves_the_earlier_result_or_none(study, start, tmp_path, earlier):
    out = shutil.copytree(study / "clean", tmp_path / "out") if earlier else tmp_path / "out"
    before = contents(out)
    run = start("screen", study / "videos", "-o", out, "--mirrored", fault="fill_the_disk(9000)")
    output, _ = run.communicate()
    assert run.returncode == 1
    assert output.count("free space") == 3
    assert contents(out) == before
    assert rerun_is_clean(study, out)


def test_two_runs_into_one_folder_take_turns(study, start, tmp_path):
    video, out = study / "videos/a.mp4", tmp_path / "out"
    first = start("screen", video, "-o", out, "--mirrored", fault="hang_on_second_chunk()")
    worker = hanging_process(tmp_path)
    second = start("screen", video, study / "videos/b.mp4", "-o", out, "--not-mirrored")
    wait_until((out / "b.run.json").exists)
    assert not (out / "a.run.json").exists()
    (tmp_path / "go on").touch()
    psutil.Process(worker).kill()
    assert (first.wait(), second.wait()) == (0, 0)
    for table in ("frames", "looks", "doubts"):
        name = f"a.{table}.csv"
        assert (out / name).read_bytes() == (study / "clean" / name).read_bytes()
    assert '"mirrored": false' in (out / "a.run.json").read_text()
