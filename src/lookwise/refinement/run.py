"""`refine`: from another tool's per-frame output to steadier looks, and the stretches to check."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import pandas as pd

from lookwise.analysis.convert import with_frames
from lookwise.errors import InputError, UsageError
from lookwise.formats.finding import CodesFile, find_codes
from lookwise.formats.model import Codes, ReadOptions
from lookwise.formats.own import frames_table
from lookwise.formats.read import read_codes
from lookwise.formats.tables import listed
from lookwise.parallel.batch import Batch, Progress, Work, run_batch
from lookwise.refinement.decoding import refine_frames
from lookwise.refinement.features import LABELS
from lookwise.refinement.icatcher_model import ICATCHER_MODEL, icatcher_model
from lookwise.refinement.tables import forget_uncorrected, lay_over
from lookwise.results.files import scratch_of, sha256_of
from lookwise.results.recordings import Inputs, Recording, as_paths
from lookwise.results.records import read_run
from lookwise.screen.human import edits_file
from lookwise.screen.ranking import DOUBTS
from lookwise.screen.stored import StoredRecording
from lookwise.screen.time_model import TIME_MODEL, default_time_model

MOST_HOURS = 6

_OWLET_FPS = 30.0
_PLAIN = "Only the time model was used. Its accuracy on this kind of input is unmeasured."
_OWN_FRAMES = "frames.csv has 30 rows a second, not the video's frames. Give --videos for those."
_NO_TRIALS = "The results have no trials. Give measure the original as --trials."


@dataclass(frozen=True)
class RefineResult:
    """One recording's refined codes. Left and right are the participant's."""

    recording: Recording
    frames: pd.DataFrame
    looks: pd.DataFrame
    doubts: pd.DataFrame
    """The stretches most worth a human's time, best first."""
    observation_model: Literal["icatcher", "plain"]
    read_as: str
    warnings: tuple[str, ...]


def refine(
    codes: Inputs,
    out: str | Path,
    options: ReadOptions | None = None,
    *,
    progress: Progress | None = None,
) -> Batch[RefineResult]:
    """Run the time model over the output of iCatcher+, OpenFace or OWLET, and write into `out`.

    iCatcher+'s labels and confidences go through a network fitted to human codes. Of any other
    per-frame output only the labels count. `options` say how to read the files.
    """
    out, options = Path(out), options or ReadOptions()
    if out.is_file():
        raise UsageError(f"{out}: it is a file. Name a folder for the results.")
    if any(path.resolve() == out.resolve() for path in as_paths(codes)):
        raise UsageError(f"{out}: it is both the input and the output. Name another folder.")
    files = find_codes(codes, options.format, prefer_frames=True)
    # An output folder inside the input's holds an earlier run, which is no input.
    files = [file for file in files if out.resolve() not in file.path.resolve().parents] or files

    def job(file: CodesFile, work: Work) -> RefineResult:
        read = _per_frame(read_codes(file.path, options), options)
        recording = Recording(file.path, file.name, out)
        with recording.lock(work.check):
            return _refine_one(read, recording, options)

    return run_batch(files, job, workers=1, progress=progress)


def _per_frame(codes: Codes, options: ReadOptions) -> Codes:
    """Give the codes with their frames, or refuse what cannot be refined."""
    path, looks = codes.path, set(codes.looks["target"])
    if codes.frames is None and codes.format != "owlet":
        cause = f"a {codes.format} file holds looks, not a tool's output for each frame"
        raise InputError(path, cause, "Give the output of iCatcher+, OpenFace or OWLET")
    if other := looks - ({"on", "away", "missing"} if "on" in looks else set(LABELS)):
        cause = f"it has {listed(other)}, and refine takes left, right and away, or on and away"
        raise InputError(path, cause, f"Rename it, as in --map '{min(other)}=missing'")
    if codes.looks["offset_ms"].max() > MOST_HOURS * 3_600_000:
        remedy = "Check its times and --fps, or split it"
        raise InputError(path, f"it runs for over {MOST_HOURS} hours", remedy)
    if codes.frames is None:
        untimed = codes.recording.frame_times is None and options.fps is None
        notes = (_OWN_FRAMES,) * untimed + (_NO_TRIALS,) * bool(len(codes.trials))
        codes = with_frames(codes, options.fps or _OWLET_FPS)
        return replace(codes, warnings=codes.warnings + notes)
    if codes.format == "frames" and _command_of(codes.recording.run_file) not in (None, "convert"):
        cause = "it is a result of lookwise, which has been through the time model"
        raise InputError(path, cause, "Use it as it is")
    return codes


def _command_of(run_file: Path | None) -> str | None:
    try:
        return None if run_file is None else read_run(run_file).get("command")
    except (FileNotFoundError, InputError):
        return None


def _refine_one(codes: Codes, recording: Recording, options: ReadOptions) -> RefineResult:
    assert codes.frames is not None
    taken = [path for path in map(recording.file, ("frames.csv", "looks.csv")) if path.exists()]
    run_file = recording.file("run.json")  # a killed run leaves its record as a scratch file
    if taken and (_command_of(run_file) or _command_of(scratch_of(run_file))) != "refine":
        cause = f"{taken[0]} is already there, and is not a whole result of refine"
        raise InputError(codes.path, cause, "Use another output folder")
    single = bool((codes.frames["look"] == "on").any())
    seen = codes.frames[codes.frames["look"] != "missing"]
    with_confidence = seen.empty or bool(seen["confidence"].notna().mean() > 0.9)
    learned = codes.format.startswith("icatcher") and with_confidence and not single
    refined = refine_frames(
        codes.frames, default_time_model(), icatcher_model() if learned else None
    )
    kind: Literal["icatcher", "plain"] = "icatcher" if learned else "plain"
    warnings, facts = codes.warnings + (_PLAIN,) * (not learned), codes.recording
    recording.check_place()
    forget_uncorrected(recording)
    frames = refined.frames.assign(confidence=float("nan"))
    frames = frames_table(replace(codes, frames=frames))
    mirroring = facts.mirroring
    recording.write_run(
        "refine",
        {"frames.csv": frames, "looks.csv": refined.looks, DOUBTS: refined.doubts},
        identity={
            "format": codes.format,
            "sha256": sha256_of(codes.path),
            "sides": codes.file_sides,
            "video": str(facts.video) if facts.video else None,
            "first_frame_offset_ms": facts.first_frame_offset_ms,
        },
        models={path.stem: sha256_of(path) for path in [TIME_MODEL, *[ICATCHER_MODEL] * learned]},
        settings={
            "layout": "single" if single else "sides",
            "observation_model": kind,
            "fps": options.fps,
            "map": dict(options.names),
        },
        warnings=warnings,
        sides=mirroring.as_record(),
    )
    tables = refined.frames, refined.looks, refined.doubts
    if edits_file(recording).is_file():
        stored = StoredRecording.of(recording.file("run.json"))
        tables, warnings = lay_over(stored), tuple(stored.run()["warnings"])
    return RefineResult(recording, *tables, kind, codes.reading, warnings)
