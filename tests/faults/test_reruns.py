"""A rerun leaves what is finished, and redoes what has changed."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from faulty import contents, stamps

import lookwise
from lookwise.demo import SAMPLES
from lookwise.parallel.batch import Work, run_batch
from lookwise.room import people
from lookwise.vision.faces.observer import FaceObserver


@pytest.fixture
def out(study, tmp_path):
    return shutil.copytree(study / "clean", tmp_path / "out")


def test_a_finished_video_is_not_decoded_and_its_files_are_not_touched(study, out, monkeypatch):
    video = study / "videos/a.mp4"
    (first,) = lookwise.code_screen(video, out, overlay=True).results
    before = stamps(out, "a.*")
    monkeypatch.delattr(Work, "run")
    (again,) = lookwise.code_screen(video, out, overlay=True).results
    assert again.frames.equals(first.frames)
    assert out / "a.overlay.mp4" in before
    assert stamps(out, "a.*") == before


def test_only_a_damaged_chunk_is_observed_again(study, out):
    chunk = min(out.glob("a.observations/*.npz"))
    chunk.write_bytes(chunk.read_bytes()[:1000])
    before = stamps(out, "*.npz")
    assert not lookwise.code_screen(study / "videos", out).failures
    assert [file for file, stamp in stamps(out, "*.npz").items() if stamp != before[file]] == [
        chunk
    ]
    assert contents(out) == contents(study / "clean")


def test_another_network_discards_the_observations(study, out):
    index = out / "a.observations/index.json"
    index.write_text(index.read_text().replace(FaceObserver().signature["models"]["gaze"], "old"))
    for chunk in out.glob("a.observations/*.npz"):
        chunk.rename(chunk.with_name(f"old-{chunk.name}"))
        index.write_text(index.read_text().replace(chunk.name, f"old-{chunk.name}"))
    assert not lookwise.code_screen(study / "videos", out).failures
    assert contents(out) == contents(study / "clean")


def test_keypoints_are_parsed_again_only_if_they_or_their_rate_changed(tmp_path, monkeypatch):
    file, out, parsed = Path(shutil.copy(SAMPLES / "room.json", tmp_path)), tmp_path / "out", []
    read = people.read_poses
    monkeypatch.setattr(people, "read_poses", lambda path: parsed.append(path) or read(path))

    def run(**options):
        (result,) = lookwise.code_room(file, out, **options).results
        return len(parsed), result.gaze

    _, gaze = run(fps=10)
    before = stamps(out)
    assert run(fps=10)[0] == 1
    assert stamps(out) == before
    count, other = run(fps=10, model="paper")
    assert count == 1
    assert not other["gaze_x"].equals(gaze["gaze_x"])
    assert run(fps=20)[1]["time_ms"].max() == gaze["time_ms"].max() / 2
    file.write_text(file.read_text() + " ")
    assert run(fps=20)[0] == 3


@dataclass(frozen=True)
class Item:
    name: str
    path: Path = Path("absent")


def test_a_bug_on_one_input_does_not_end_the_batch():
    batch = run_batch([Item(name) for name in "102"], lambda item, work: 2 // int(item.name))
    assert batch.results == [2, 1]
    assert isinstance(batch.failures[0].__cause__, ZeroDivisionError)


def test_a_progress_function_that_raises_stops_the_batch(study, tmp_path):
    def cancel(name, done):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        lookwise.code_screen(study / "videos", tmp_path, progress=cancel)
    assert not list(tmp_path.glob("*.csv"))


@pytest.mark.parametrize(
    "script",
    [
        "print('once'); code('out')",
        "if __name__ == '__main__':\n"
        "    import multiprocessing\n"
        "    print('once'); multiprocessing.get_context('spawn').Pool(1).map(code, ['out'])",
    ],
    ids=["with no main guard", "in its own pool"],
)
def test_a_script_may_call_it(study, tmp_path, script):
    call = f"lookwise.code_screen({str(study / 'videos/a.mp4')!r}, out)"
    (tmp_path / "mine.py").write_text(f"import lookwise\ndef code(out): {call}\n{script}\n")
    done = subprocess.run([sys.executable, "mine.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "once\n"
    assert contents(tmp_path / "out").items() <= contents(study / "clean").items()
    assert (tmp_path / "out/a.run.json").is_file()
