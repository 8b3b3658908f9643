"""One recording's files in a result folder. Nothing else builds their paths or reads their JSON."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from lookwise.errors import MALFORMED, InputError
from lookwise.results import files, upgrade
from lookwise.results.edits import Edit
from lookwise.results.journal import Journal, append_edit, read_journal
from lookwise.results.records import (
    FORMAT_VERSION,
    ModelCopy,
    Record,
    Run,
    Settings,
    fault_of,
    fingerprint_of,
)
from lookwise.results.tables import read_stored_table
from lookwise.results.zipped import size_of
from lookwise.version import __version__

if TYPE_CHECKING:
    import pandas as pd

Options = TypeVar("Options", bound=Record)
Contents = Mapping[str, "pd.DataFrame | dict[str, Any] | None"]
"""Tables, or JSON, by the ending of each one's file. None removes the file."""

RUN, SETTINGS = "run.json", "settings.json"
OBSERVATIONS, ORIGINAL, HUMAN = "observations", "original", "human"
OVERLAY, SKELETON = "overlay", "skeleton.overlay"
MODELS = "lookwise-models"
REGIONS_FILE, NAMES_FILE, TARGETS_FILE = "regions.json", "names.csv", "targets.csv"
"""What users may write themselves, in `<stem>.human/`."""

_TABLES = [f"{name}.csv" for name in ("frames", "looks", "doubts", "gaze", "attention", "together")]
_DRAWINGS = [f"{name}.{kind}" for name in (OVERLAY, SKELETON) for kind in ("mp4", "jpg")]
REGIONS_IN_USE = "regions-in-use.json"
"""The ending of a LabelMe file that is written once a region has been drawn in `review`."""
GAZE_3D = "gaze3d.csv"
"""The ending of the table that calibrated cameras give when they are merged."""
_MOVED = (OBSERVATIONS, ORIGINAL, *_TABLES, GAZE_3D, REGIONS_IN_USE, *_DRAWINGS, HUMAN)
_EDITS, _BLIND = "edits.jsonl", "blind.jsonl"
_GIVE_AGAIN = "Restore it, or delete it and run the command again with all its options"


@dataclass(frozen=True)
class Result:
    """The files `<out>/<name>.*`, which need not be there yet."""

    out: Path
    name: str
    """The stem, after any subfolders: `visit1/child03`."""

    @classmethod
    def of(cls, run_file: Path) -> Self:
        return cls(run_file.parent, run_file.name.removesuffix(f".{RUN}"))

    @classmethod
    def with_table(cls, table: Path) -> Self | None:
        """Give the result whose `looks.csv` or `frames.csv` this is, if it is one."""
        if not table.name.lower().endswith((".looks.csv", ".frames.csv")):
            return None
        result = cls(table.parent, table.name.rsplit(".", 2)[0])
        return result if result.exists() else None

    def file(self, ending: str) -> Path:
        """Give the path of one file, such as `file("looks.csv")`."""
        return self.out / f"{self.name}.{ending}"

    @property
    def run_file(self) -> Path:
        return self.file(RUN)

    @property
    def folder(self) -> Path:
        return self.run_file.parent

    @property
    def observations(self) -> Path:
        return self.file(OBSERVATIONS)

    def human_file(self, name: str) -> Path:
        return self.file(HUMAN) / name

    def stored_path(self, path: Path) -> str:
        """Give a path as the records hold it."""
        return files.relative_path(path, self.folder)

    def locate(self, stored_path: str) -> Path:
        return files.on_disk(Path(os.path.normpath(self.folder.resolve() / stored_path)))

    def find_input(self, stored_path: str) -> Path:
        """Give where an input is, though the results may have been moved without it.

        The way to it is also tried from each folder above. The caller checks its content.
        """
        below = Path(*(part for part in Path(stored_path).parts if part != ".."))
        places = [self.locate(stored_path), *(up / below for up in self.run_file.resolve().parents)]
        return next((path for path in places if size_of(path) is not None), places[0])

    def exists(self) -> bool:
        return self.run_file.is_file() or self.file(SETTINGS).is_file()

    def was_interrupted(self) -> bool:
        """Whether a run was killed while it put its tables in place."""
        return files.scratch_of(self.run_file).is_file()

    def lock(self, meanwhile: Callable[[], None] = lambda: None) -> AbstractContextManager[None]:
        """Keep other runs from this result, after waiting for any that is at work."""
        return files.lock_on(self.run_file, meanwhile)

    def stamp(self) -> int:
        """Give a number that changes whenever the tables do."""
        return self.run_file.stat().st_mtime_ns

    def run(self) -> Run:
        return Run.read(self.run_file)

    def original(self) -> tuple[Run, "pd.DataFrame", "pd.DataFrame"]:
        """Give the record, frames and doubts of `refine`, as they were before any human work."""
        start = f"{self.file(ORIGINAL)}/"
        if not (self.file(ORIGINAL) / RUN).is_file():
            start = upgrade.original_of(self.run_file, self.run(), self.observations)
        frames, doubts = (read_stored_table(Path(start + f"{t}.csv")) for t in ("frames", "doubts"))
        return Run.read(Path(start + RUN)), frames, doubts

    def table(self, ending: str) -> "pd.DataFrame":
        return read_stored_table(self.file(ending))

    def settings(self) -> Settings:
        if self.file(SETTINGS).is_file():
            return Settings.read(self.file(SETTINGS), _GIVE_AGAIN)
        return upgrade.settings_of(self.run_file, self.run(), self.observations)

    def remembered(self) -> Settings | None:
        """Give the settings, or None where there is no result, or only a damaged `run.json`."""
        if self.file(SETTINGS).is_file():
            return self.settings()
        try:
            return self.settings()
        except InputError:
            return None

    def options(self, kind: type[Options], settings: Settings | None = None) -> Options:
        """Give the settings' options, as the record of the command that wrote them."""
        options = (settings or self.settings()).options
        try:
            return kind.model_validate(options)
        except MALFORMED as error:
            path = self.file(SETTINGS) if self.file(SETTINGS).is_file() else self.run_file
            raise InputError(path, f"not readable ({fault_of(error)})", _GIVE_AGAIN) from error

    def visit(self, settings: Settings | None = None) -> list["Result"]:
        """Give the clips that are coded together with this one, and it among them."""
        stems = (settings or self.settings()).visit
        return [Result(self.folder, stem) for stem in stems] or [self]

    def journal(self, settings: Settings | None = None, *, blind: bool = False) -> Journal:
        """Read the edits, or the blind codes, which are kept apart so that no table sees them."""
        names = [_BLIND] if blind else [upgrade.ROOM_JOURNAL, _EDITS]
        paths = [path for path in map(self.human_file, names) if path.is_file()]
        if not paths:
            return Journal()
        return read_journal(paths, (settings or self.settings()).input.hashes)

    def add_edit(self, edit: Edit, *, blind: bool = False) -> None:
        """Save an edit. That of a joined recording names its footage in its own `clock`."""
        tied = edit.but(input=self.settings().input.sha256)
        append_edit(self.human_file(_BLIND if blind else _EDITS), tied)

    def human_hashes(self) -> dict[str, str]:
        """Hash each file of human work that goes into the tables."""
        if not self.file(HUMAN).is_dir():
            return {}
        paths = map(self.human_file, (REGIONS_FILE, NAMES_FILE, TARGETS_FILE, _EDITS))
        return {path.name: files.sha256_of(path) for path in paths if path.is_file()}

    def edits_in_own_files(self) -> list[Edit]:
        """Give the edits of a room that 0.2.0 also wrote into the user's own files."""
        journal = self.human_file(upgrade.ROOM_JOURNAL)
        return (
            read_journal([journal], self.settings().input.hashes).standing(Edit)
            if journal.is_file()
            else []
        )

    def is_stale(self) -> bool:
        """Whether the tables lack some human work or setting, or were left half written.

        Tables of an older lookwise are not stale, so reading never changes published codes.
        """
        if not self.run_file.is_file():
            return True
        run = self.run()
        if run.fingerprint is None:
            return upgrade.lacks_human_work(run, self.human_hashes(), self.human_file(_EDITS))
        if not self.file(SETTINGS).is_file():  # only the tables and `run.json` were passed on
            return bool(self.human_hashes()) and self.human_hashes() != run.human_files
        settings = self.settings()
        human = [clip.human_hashes() for clip in self.visit(settings)]
        return run.fingerprint != self._fingerprint(run, settings, human)

    def _fingerprint(self, run: Run, settings: Settings, human: Sequence[Mapping[str, str]]) -> str:
        source, cameras = settings.input, []
        for camera in source.cameras:
            looks = Result.of(self.locate(camera.path)).file("looks.csv")
            cameras.append(files.sha256_of(looks) if looks.is_file() else camera.looks_sha256)
        made_from = source.hashes, cameras, settings.options, settings.visit, human
        return fingerprint_of(run.lookwise_version, run.models, made_from)

    def publish(
        self,
        run: Run,
        contents: Contents,
        settings: Settings | None = None,
        human: Sequence[Mapping[str, str]] = ({},),
    ) -> None:
        """Replace the tables and records that differ. A failure to write leaves the earlier ones.

        `human` has `human_hashes` of each clip of the visit, taken before their work was read, so
        that an edit made meanwhile leaves the tables stale. `run.json` is put in place last, so a
        run that is killed before then leaves a stale result, which the next reader makes again.
        """
        run = run.but(format_version=FORMAT_VERSION, lookwise_version=__version__)
        if settings is not None:
            run = run.but(fingerprint=self._fingerprint(run, settings, human))
            contents = {**contents, SETTINGS: settings.but(format_version=FORMAT_VERSION).as_json()}
        wanted = {self.file(ending): content for ending, content in contents.items()}
        with self.lock():
            staged = files.stage(wanted | {self.run_file: run.as_json()})
            changed = {file for file, scratch in staged.items() if files.differs(file, scratch)}
            if changed - {self.run_file, self.file(SETTINGS)} or self._is_outdated_by(run):
                for drawing in map(self.file, _DRAWINGS):
                    drawing.unlink(missing_ok=True)
                    files.scratch_of(drawing).unlink(missing_ok=True)
                with suppress(InputError):
                    if not self.is_stale():  # a stale record vouches for nothing, and can stay
                        self._remove_run()
                changed.add(self.run_file)
            files.swap_in(staged, changed)

    def _is_outdated_by(self, run: Run) -> bool:
        try:
            return self.run().fingerprint != run.fingerprint
        except InputError:
            return False

    def _remove_run(self) -> None:
        """In a result of 0.2.0, `run.json` is all that holds the settings."""
        if not self.file(SETTINGS).is_file():
            files.write_json(self.settings().as_json(), self.file(SETTINGS))
        self.run_file.unlink(missing_ok=True)

    def rename(self, name: str) -> "Result":
        """Move all the files. If this is cut off, the settings still lie at the old name."""
        new = Result(self.out, name)
        with self.lock(), new.lock():
            settings = self.settings()
            moved_input = settings.input.but(path=new.stored_path(self.locate(settings.input.path)))
            self._remove_run()
            for ending in _MOVED:
                if self.file(ending).exists():
                    if ending in (OBSERVATIONS, ORIGINAL):  # what an interrupted run left
                        shutil.rmtree(new.file(ending), ignore_errors=True)
                    self.file(ending).replace(new.file(ending))
            self.file(SETTINGS).replace(new.file(SETTINGS))
            renamed = settings.but(name=name, input=moved_input)
            files.write_json(renamed.as_json(), new.file(SETTINGS))
        return new

    def drawing(self, name: str) -> Path | None:
        """Give the `OVERLAY` or `SKELETON` of the present tables, if one has been drawn."""
        return next(filter(Path.is_file, (self.file(f"{name}.{k}") for k in ("mp4", "jpg"))), None)

    def model_file(self, model: ModelCopy) -> Path:
        """Give the very model that made this result, whatever has become of the user's file."""
        for folder in self.run_file.resolve().parents:
            if (copy := folder / MODELS / f"{model.sha256}.npz").is_file():
                return copy
        first = Path(model.first_path or "")
        if first.is_file() and files.sha256_of(first) == model.sha256:
            keep_model(first, self.out)
            return self.model_file(model)
        cause = f"the model that it was coded with, {model.name}, is gone or has changed"
        remedy = "Run the command that wrote it again, with --model or --forget model"
        raise InputError(self.run_file, cause, remedy)


def is_record(path: Path) -> bool:
    return path.name.endswith((f".{RUN}", f".{SETTINGS}"))


def is_inner_file(path: Path) -> bool:
    """Whether it is a result's folder or drawing, in which no command looks for inputs."""
    inner = tuple(f".{ending}" for ending in (OBSERVATIONS, HUMAN, *_DRAWINGS))
    is_original = path.suffix == f".{ORIGINAL}" and (path / RUN).is_file()
    return path.name == MODELS or path.name.endswith(inner) or is_original


def keep_model(path: Path, out: Path) -> ModelCopy:
    """Copy a user's model into a result folder."""
    model = ModelCopy(name=path.name, sha256=files.sha256_of(path))
    if not (copy := out / MODELS / f"{model.sha256}.npz").is_file():
        with files.atomic(copy) as scratch:
            shutil.copyfile(path, scratch)
    return model
