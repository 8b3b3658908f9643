"""The examples of docs/clusters.md, on a real Dask scheduler and workers on loopback."""

import os
import shutil
import socket
import sys

import psutil
import pytest
from faulty import contents, hanging_process
from manual import ROOT, blocks

import lookwise

distributed = pytest.importorskip("distributed", reason="needs the cluster extra")
ON_ONE_MACHINE, ON_SLURM = blocks(ROOT / "docs/clusters.md")


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


@pytest.fixture
def example(study, start, port, tmp_path):
    """Start one line of the example."""
    (tmp_path / "videos").symlink_to(study / "videos")

    def run(line, fault=""):
        program, *words = (word.replace("8786", port) for word in ON_ONE_MACHINE.commands[line])
        return start(*words, module=program, fault=fault)

    return run


def test_two_workers_give_the_local_results_though_one_is_killed(example, study, port, tmp_path):
    example(0), example(1, "hang_on_second_chunk()")
    with distributed.Client(f"tcp://127.0.0.1:{port}") as client:
        client.wait_for_workers(2)
        workers = client.run(os.getpid).values()
        run = example(2)
        victim = hanging_process(tmp_path)
        assert victim in workers
        (tmp_path / "go on").touch()
        psutil.Process(victim).kill()
        assert run.wait() == 0, run.stdout.read()
    assert contents(tmp_path / "results") == contents(study / "clean")


def test_a_video_that_kills_every_worker_fails_alone(example, tmp_path, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    example(0), example(1, "crash_the_decoder('b.mp4')")
    output, _ = example(2).communicate()
    assert "b.mp4: the process that read it crashed" in output
    assert "2 done, 1 failed" in output


def test_a_scheduler_that_dies_ends_the_run_with_its_address(example, port, tmp_path, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "10s")
    scheduler, _ = example(0), example(1, "hang_on_second_chunk()")
    run = example(2)
    hanging_process(tmp_path)
    scheduler.kill()
    output, _ = run.communicate()
    assert run.returncode == 1
    assert f"The scheduler at tcp://127.0.0.1:{port} has gone" in output


def test_an_address_where_none_answers_is_a_wrong_call(study, port, tmp_path):
    import dask

    impatient = dask.config.set({"distributed.comm.timeouts.connect": "0.2s"})
    for address in (f"tcp://127.0.0.1:{port}", ""):
        with impatient, pytest.raises(lookwise.UsageError, match="No Dask scheduler answers"):
            lookwise.code_screen(study / "videos", tmp_path, scheduler=address)


@pytest.mark.skipif(sys.platform == "win32", reason="SLURM's job scripts are for bash")
def test_the_slurm_example_runs_its_job_script(study, start, tmp_path, monkeypatch):
    pytest.importorskip("dask_jobqueue")
    shutil.copytree(study / "clean", tmp_path / "results", ignore=shutil.ignore_patterns("a.*"))
    (tmp_path / "videos").symlink_to(study / "videos")
    stand_ins = {"sbatch": 'cp "$1" job.sh; bash job.sh >job.log 2>&1 & echo $!', "scancel": ""}
    for name, script in stand_ins.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    on_loopback = "scheduler_options={'host': '127.0.0.1', 'dashboard_address': '127.0.0.1:0'}"
    small = f"cores=2, processes=2, {on_loopback}, worker_extra_args=['--host', '127.0.0.1']"
    text = ON_SLURM.text.replace("cores=8, processes=8", small).replace("jobs=4", "jobs=1")
    (tmp_path / "example.py").write_text(text)
    assert start(module="example").wait() == 0
    assert "#SBATCH" in (tmp_path / "job.sh").read_text()
    assert contents(tmp_path / "results") == contents(study / "clean")
