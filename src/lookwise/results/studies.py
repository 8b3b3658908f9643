"""A study's folder, as `measure` or `lookit` writes it: tables over many recordings."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import model_validator

from lookwise.measures import peekbank
from lookwise.measures.settings import MeasureSettings
from lookwise.results import files, upgrade
from lookwise.results.records import (
    FORMAT_VERSION,
    RUN_AGAIN,
    ModelCopy,
    Number,
    Record,
    StoredPath,
    fingerprint_of,
)
from lookwise.results.result import Result, is_inner_file, is_record
from lookwise.version import __version__

PLOT, REPORT = "timecourse.png", "report.html"
PEEKBANK = "peekbank"
"""The folder of Peekbank's tables."""
MEASURE_TABLES = (
    *("trials.csv", "children.csv", "recordings.csv", "targets.csv", "timecourse.csv"),
    *("eyetrackingr.csv", "aoi_timepoints.csv", "peekbank_trials.csv"),
    *(f"{PEEKBANK}/{name}.csv" for name in (*peekbank.COLUMNS, "aoi_timepoints")),
)
LOOKIT_TABLES = (*MEASURE_TABLES, "responses.csv", "skipped.csv")
EXPORTS = {"eyetrackingr": "eyetrackingr.csv", "peekbank": "peekbank_trials.csv"}
RESPONSE = "lookit-response.json"
"""In each response's folder: its trials, as they were placed in its videos."""


class StudyRecord(Record):
    format_version: int = 1
    lookwise_version: str = "unknown"
    fingerprint: str | None = None
    command: str = ""
    sides: str = "participant"
    settings: MeasureSettings = MeasureSettings()
    exports: list[str] = []
    files: list[str] = []
    warnings: list[str] = []


class MeasureRecord(StudyRecord):
    """`measure.json`: all that it takes to measure again."""

    inputs: list[StoredPath] = []
    trials: StoredPath | None = None
    reading: dict[str, Any] = {}
    failures: list[str] = []


class DesignCopy(Record):
    name: StoredPath
    text: str | None = None
    """None where 0.2.0 kept only the path, which is then the name."""

    def __str__(self) -> str:
        return Path(self.name).name


class LookitRecord(StudyRecord):
    """`lookit.json`: the study's options, and whose data it may not hold."""

    screen: dict[str, Any] = {}
    """The settings of `screen`, for every response."""
    model: ModelCopy | None = None
    mirrored: dict[str, bool] = {}
    faces: dict[str, tuple[Number, Number, Number | None]] = {}
    """By response: the x, y and time of a point on the child's face."""
    fields: list[str] = []
    frame_events: dict[str, tuple[str, str]] = {}
    """By kind of frame: the events that the user says start and end its trial."""
    sounds: StoredPath | None = None
    """The folder of stimulus sounds, by which each trial's lag is measured."""
    design: DesignCopy | None = None
    withdrawn: list[str]
    """For good, whatever a later download says."""
    without_consent: list[str] = []
    """Rejected, or gone from the newest download. A newer download can bring them back."""
    downloaded_at: Number = 0
    """The time of the newest list of responses so far, in seconds since 1970."""
    left_out: list[str] = []
    """The responses whose coding failed."""
    skipped: list[tuple[str, str, str]] | None = None
    """The rows of `skipped.csv` that no coded response accounts for. 0.2.0 kept none."""

    _upgraded = model_validator(mode="before")(upgrade.lookit_record)

    @property
    def has_sides(self) -> bool:
        names = {area["name"] for area in self.screen.get("areas", ())}
        return self.screen.get("layout") != "single" and names <= {"left", "center", "right"}


Kind = TypeVar("Kind", bound=StudyRecord)


@dataclass(frozen=True)
class Study(Generic[Kind]):
    folder: Path
    command: str
    kind: type[Kind]
    tables: tuple[str, ...]
    """All that it can write."""
    remedy: str = RUN_AGAIN
    """For a damaged record."""

    @property
    def record_file(self) -> Path:
        return self.folder / f"{self.command}.json"

    def exists(self) -> bool:
        return self.record_file.is_file()

    def lock(self) -> AbstractContextManager[None]:
        return files.lock_on(self.record_file)

    def record(self) -> Kind:
        record = self.kind.read(self.record_file, self.remedy)
        if record.format_version > 1:
            return record
        written = [name for name, file in EXPORTS.items() if (self.folder / file).is_file()]
        return record.but(exports=written)  # 0.2.0 did not record them

    def others_files(self) -> list[str]:
        """Give the files that a lab put where only later versions than 0.2.0 write tables."""
        added = (name for name in self.tables if name.startswith(("children", f"{PEEKBANK}/")))
        ours = self.record().files
        return [name for name in added if name not in ours and (self.folder / name).exists()]

    def write_record(self, record: Kind) -> None:
        record = record.but(format_version=FORMAT_VERSION, command=self.command)
        files.write_json(record.model_dump(mode="json"), self.record_file)

    def is_stale(self, sources: Sequence[Path]) -> bool:
        """Whether the tables were made from anything other than these files as they now are."""
        record = self.record()
        if record.fingerprint is None:  # of 0.2.0: any result with a fingerprint is newer
            runs = [Result.of(path).run() for path in sources if path.name.endswith(".run.json")]
            behind = (self.folder / upgrade.TABLES_BEHIND).is_file()
            return behind or any(run.fingerprint for run in runs)
        return record.fingerprint != _fingerprint(record.lookwise_version, sources)

    @contextmanager
    def writing(self, sources: Sequence[Path]) -> Iterator["Draft[Kind]"]:
        """Yield a hidden folder to write the tables into, from `sources`."""
        with self.lock(), files.scratch_folder(self.folder, self.command) as scratch:
            yield Draft(self, scratch, _fingerprint(__version__, sources))


@dataclass(frozen=True)
class Draft(Generic[Kind]):
    study: Study[Kind]
    folder: Path
    fingerprint: str

    def publish(self, record: Kind, earlier: Iterable[str]) -> list[Path]:
        """Put the tables in place, and remove the `earlier` files that were not written again."""
        study = self.study
        names = [name for name in study.tables if (self.folder / name).exists()]
        staged: files.Staged = {
            study.folder / name: None for name in earlier if name in study.tables
        }
        staged |= {study.folder / name: self.folder / name for name in names}
        changed = [path for path, scratch in staged.items() if files.differs(path, scratch)]
        record = record.but(lookwise_version=__version__)
        if changed:  # a run that is killed from here on leaves the study stale
            touched = [path.relative_to(study.folder).as_posix() for path in staged]
            study.write_record(record.but(fingerprint="", files=touched))
        for name in names:
            (study.folder / name).parent.mkdir(exist_ok=True)
        files.swap_in(staged, changed)
        with suppress(OSError):  # only once it is empty
            (study.folder / PEEKBANK).rmdir()
        study.write_record(record.but(fingerprint=self.fingerprint, files=names))
        (study.folder / upgrade.TABLES_BEHIND).unlink(missing_ok=True)
        return [study.folder / name for name in names]


def _fingerprint(version: str, sources: Sequence[Path]) -> str:
    hashes = [(path.name, path.is_file() and files.sha256_of(path)) for path in sources]
    return fingerprint_of(version, hashes)


def measure_study(folder: Path) -> Study[MeasureRecord]:
    return Study(folder, "measure", MeasureRecord, (*MEASURE_TABLES, PLOT))


def lookit_study(folder: Path) -> Study[LookitRecord]:
    remedy = "Restore it, since it records who has withdrawn"
    return Study(folder, "lookit", LookitRecord, LOOKIT_TABLES, remedy)


def study_in(folder: Path) -> Study[Any] | None:
    """Give the study that has the folder's trials: its own, or else its one subfolder's."""
    inside = [measure_study(path.parent) for path in folder.glob("*/measure.json")]
    studies: list[Study[Any]] = [lookit_study(folder), measure_study(folder)]
    studies += inside if len(inside) == 1 else []
    return next(filter(Study.exists, studies), None)


def entries_of(folder: Path) -> list[Path]:
    """List a folder, without what is hidden, derived by lookwise or left out of its study."""
    ours = {RESPONSE}
    if (measured := measure_study(folder)).exists():
        ours |= {measured.record_file.name, *measured.tables, PEEKBANK}
    if (study := lookit_study(folder)).exists():
        record = study.record()
        ours |= {study.record_file.name, *study.tables, PEEKBANK, upgrade.UNPACKED}
        ours |= {*record.left_out, *record.withdrawn, *record.without_consent}
    shown = (path for path in sorted(folder.iterdir()) if not path.name.startswith("."))
    return [path for path in shown if path.name not in ours and not is_inner_file(path)]


def find_results(folder: Path, inside: str = "") -> Iterator[Result]:
    """Yield the results in a folder and its subfolders, each named from that folder."""
    entries = entries_of(folder / inside)
    stems = dict.fromkeys(path.name.rsplit(".", 2)[0] for path in entries if is_record(path))
    yield from (Result(folder, inside + stem) for stem in stems)
    for path in entries:
        if path.is_dir() and not path.is_symlink():
            yield from find_results(folder, f"{inside}{path.name}/")
