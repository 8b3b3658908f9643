"""Reading what 0.1.0 and 0.2.0 stored, in format version 1, as today's records.

Nothing here writes. A result takes today's form when its tables are next made.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lookwise.errors import InputError
from lookwise.results.files import relative_path
from lookwise.results.records import Part, Record, Run, Settings, Source

ROOM_JOURNAL = "room.jsonl"
RESPONSE = ".response.json"
UNPACKED = "unpacked-videos"
TABLES_BEHIND = ".tables-behind"

_SHIPPED_ROOM_MODELS = ("default", "paper", "geometry")


class _Given(Record):
    """`given.json`, among a screen result's observations."""

    known: list[Any] = []
    labels: list[Any] | None = None
    model: str | None = None


def settings_of(run_file: Path, run: Run, observations: Path) -> Settings:
    """Gather the settings of a result that has no `settings.json`."""
    options, visit = run.settings.as_json(), []
    if run.command == "screen":
        options, visit = _screen_options(run, observations), _lookit_clips(run_file)
    elif run.command == "room" and run.settings.model not in (None, *_SHIPPED_ROOM_MODELS):
        options["model"] = _model(run.settings.model, run.models.get("gaze"))
    elif run.command == "refine":
        stated = run.mirroring.evidence == "stated by the user" and not run.human.mirror_mark
        reading = {"fps": options.get("fps"), "names": options.get("map", {})}
        options = reading | {"mirrored": run.mirroring.mirrored if stated else None}
    source = _with_relative_paths(run.input, run_file.parent)
    return Settings(command=run.command, input=source, options=options, visit=visit)


def _screen_options(run: Run, observations: Path) -> dict[str, Any]:
    path = observations / "given.json"
    given = _Given.read(path) if path.is_file() else _Given()
    options: dict[str, Any] = {"settings": run.settings.as_json(), "known": given.known}
    if given.labels is not None:
        options["labels"] = {"name": "", "looks": given.labels}
    if "screen" in run.models:
        options["model"] = _model(given.model, run.models["screen"])
    return options


def _model(path: str | None, sha256: str | None) -> dict[str, Any]:
    name = (path or "a trained network").replace("\\", "/").rpartition("/")[2]
    return {"name": name, "sha256": sha256, "first_path": path}


def _lookit_clips(run_file: Path) -> list[str]:
    """Give the clips in a response's folder, in the order of the times in their names."""
    folder = run_file.resolve().parent
    if not (folder.with_name("lookit.json").is_file() and f"_{folder.name}_" in run_file.name):
        return []
    stems = [path.name.removesuffix(".run.json") for path in folder.glob("*.run.json")]
    return sorted(stems, key=lambda stem: (stem.rpartition(folder.name)[2], stem))


def _with_relative_paths(source: Source, folder: Path) -> Source:
    def moved(path: str) -> str:
        return path and relative_path(folder / path, folder)

    parts: list[Part] = [part.but(path=moved(part.path)) for part in source.parts]
    cameras = [camera.but(path=moved(camera.path)) for camera in source.cameras]
    changes = {"video": source.video and moved(source.video), "parts": parts, "cameras": cameras}
    return source.but(path=moved(source.path), **{k: v for k, v in changes.items() if v})


def lacks_human_work(run: Run, hashes: Mapping[str, str], journal: Path) -> bool:
    """Tell whether tables that have no fingerprint are stale."""
    if run.command == "room":
        return hashes != run.human_files
    return journal.is_file() and journal.stat().st_size not in (0, run.human.revision)


def original_of(run_file: Path, run: Run, observations: Path) -> str:
    """Give the start of the paths of what `refine` wrote, before any human work."""
    if (observations / "uncorrected").is_dir():
        return f"{observations / 'uncorrected'}/"
    if run.human.revision:
        cause = "the codes as refine wrote them, which edits are laid over, are gone"
        raise InputError(run_file, cause, "Run lookwise refine again, which keeps the edits")
    return str(run_file).removesuffix("run.json")


def lookit_record(fields: Any) -> Any:
    """Take the options of `lookit` out from among its settings for measuring."""
    if not isinstance(fields, dict) or "format_version" in fields or "settings" not in fields:
        return fields
    options = {name: fields["settings"][name] for name in ("mirrored", "fields")}
    options["screen"] = {"layout": fields["settings"]["layout"]}
    design = fields.get("design") and {"name": fields["design"]}
    return fields | options | {"design": design}
