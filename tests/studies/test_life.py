"""A seeded walk through a study's life. After each step, nothing is lost or counted twice."""

import random
import shutil
from pathlib import Path

import pandas as pd
import pytest
from lookit.downloads import write_json
from studies.lab import film, responses, screen

import lookwise
from lookwise.results.edits import Coding, Look
from lookwise.results.files import sha256_of
from lookwise.results.studies import find_results

NAMES = [f"{folder}{stem}.mp4" for folder in ("", "wave2/") for stem in "abc"]


class Life:
    """What a lab does to its results, and what should then be true of each video, by its hash."""

    def __init__(self, seed, out):
        self.chance, self.out, self.frames = random.Random(seed), Path(out), {}

    def results(self):
        return {result.settings().input.sha256: result for result in find_results(self.out)}

    def edit(self):
        sha256, result = self.chance.choice(sorted(self.results().items()))
        time_ms, frame = result.table("frames.csv")["time_ms"], self.chance.randrange(20)
        look = Look(target="away", onset_ms=time_ms[frame], offset_ms=time_ms[frame + 1])
        result.add_edit(Coding(kind="code", coder="AB", mirrored=False, looks=[look]))
        self.frames.setdefault(sha256, []).append(frame)

    def undo(self):
        edited = [pair for pair in sorted(self.results().items()) if self.frames.get(pair[0])]
        for sha256, result in self.chance.sample(edited, min(len(edited), 1)):
            result.add_edit(result.journal().reversal("AB", redo=False)[0])
            self.frames[sha256].pop()

    def move_the_folder(self):
        name = f"place{self.chance.getrandbits(32)}/{self.out.name}"
        copy = shutil.copytree(self.out, Path(name), ignore=shutil.ignore_patterns(".*"))
        shutil.rmtree(self.out)
        self.out = copy

    def check(self, count):
        assert lookwise.apply_human_work(self.out) == []
        results = self.results()
        assert len(results) == len(list(find_results(self.out))) == count
        for sha256, result in results.items():
            frames = result.table("frames.csv").query("source == 'human'")["frame"]
            assert set(frames) == set(self.frames.get(sha256, []))

    def tables(self, folder):
        files = (path for path in folder.rglob("*.csv") if ".withdrawn" not in path.parts)
        told = b": earlier results set aside"  # which a fresh folder has none of
        return {path.relative_to(folder): path.read_bytes().replace(told, b"") for path in files}


class Videos(Life):
    def __init__(self, seed):
        super().__init__(seed, "results")
        self.takes, self.mirrored = 0, {}
        self.add()
        self.rerun()

    def place(self, taken):
        paths = [Path("videos", name) for name in NAMES]
        return self.chance.choice([path for path in paths if path.exists() == taken] or paths)

    def add(self, taken=False):
        self.takes += 1
        film(self.place(taken), self.takes)

    def replace(self):
        self.add(taken=True)

    def rename_or_move(self):
        old, new = self.place(True), self.place(False)
        new.parent.mkdir(exist_ok=True)
        old.replace(new)

    def rerun(self):
        stated = self.chance.choice([None, None, True, False])
        for result in screen("videos", out=self.out, mirrored=stated):
            sha256 = sha256_of(result.recording.path)
            self.mirrored[sha256] = self.mirrored.get(sha256) if stated is None else stated
            assert result.mirroring.mirrored == bool(self.mirrored[sha256])
            assert Path(result.recording.name).name.startswith(result.recording.path.stem)

    def check_afresh(self):
        """Each video that is still there gives the same tables from its journal alone."""
        for video in Path("videos").rglob("*.mp4"):
            if (result := self.results().get(sha256 := sha256_of(video))) is not None:
                fresh = Path("fresh", sha256)
                for ending in ("human", "observations"):
                    if result.file(ending).is_dir():
                        shutil.copytree(result.file(ending), fresh / f"{video.stem}.{ending}")
                screen(video, out=fresh, mirrored=self.mirrored[sha256])
                for table in ("frames.csv", "looks.csv", "doubts.csv"):
                    made = (fresh / f"{video.stem}.{table}").read_bytes()
                    assert result.file(table).read_bytes() == made
        shutil.rmtree("fresh", ignore_errors=True)


@pytest.mark.parametrize("seed", range(2))
def test_a_folder_of_videos(seed):
    life = Videos(seed)
    changes = [life.add, life.replace, life.rename_or_move, life.rename_or_move]
    steps = [*changes, life.edit, life.edit, life.undo, life.move_the_folder]
    life.chance.shuffle(steps)
    for step in [life.edit, *steps]:
        step()
        if step in changes or life.chance.random() < 0.3:
            life.rerun()
        life.check(len(life.mirrored))
        assert len(lookwise.measure(life.out).trials) == len(life.mirrored)
        life.check_afresh()


class Study(Life):
    def __init__(self, seed):
        super().__init__(seed, "study")
        self.entries, self.clips = responses(), len(self.results())

    def rerun(self, out=None):
        download = [write_json(self.entries, Path("newest.json")), "download/videos.zip"]
        assert not lookwise.code_lookit(download, out or self.out).failures

    def withdraw(self):
        response = self.chance.choice(self.entries)["response"]
        self.clips -= len(list(find_results(self.out / response["uuid"])))
        response["withdrawn"] = True
        self.rerun()

    def check_afresh(self):
        fresh = Path("fresh")
        derived = shutil.ignore_patterns(".*", "*.csv", "*.run.json", "*.settings.json", "lookit-*")
        shutil.copytree(self.out, fresh, ignore=derived)
        self.rerun(fresh)
        assert self.tables(self.out) == self.tables(fresh)
        shutil.rmtree(fresh)


def test_a_lookit_study(study):
    life = Study(seed=0)
    steps = [life.edit, life.undo, life.move_the_folder, life.withdraw, life.rerun]
    life.chance.shuffle(steps)
    for step in [life.edit, *steps, life.edit]:
        step()
        life.check(life.clips)
        assert not pd.read_csv(life.out / "trials.csv").duplicated(["response", "trial"]).any()
        life.check_afresh()
