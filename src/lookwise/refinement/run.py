"""`refine`: from another tool's per-frame output to steadier looks, and the stretches to check."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from lookwise.errors import InputError, UsageError
from lookwise.formats.finding import find_codes
from lookwise.formats.framing import with_frames
from lookwise.formats.model import Codes, ReadOptions
from lookwise.formats.own import frames_table
from lookwise.formats.read import read_codes
from lookwise.formats.tables import listed
from lookwise.parallel.batch import Batch, Progress, Work, run_batch
from lookwise.refinement.decoding import refine_frames
from lookwise.refinement.features import LABELS
from lookwise.refinement.icatcher_model import ICATCHER_MODEL, icatcher_model
from lookwise.refinement.tables import write_tables
from lookwise.results.files import sha256_of
from lookwise.results.options import Choices
from lookwise.results.placing import place, with_hashes
from lookwise.results.recordings import Inputs, Recording, as_paths
from lookwise.results.records import Run, SettingsUsed, Sides
from lookwise.results.result import Result
from lookwise.screen.time_model import TIME_MODEL, default_time_model
from lookwise.version import __version__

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
    kept: list[str]
    """The options that were remembered from an earlier run."""


def refine(
    codes: Inputs,
    out: str | Path,
    options: ReadOptions | None = None,
    *,
    forget: Collection[str] = (),
    progress: Progress | None = None,
) -> Batch[RefineResult]:
    """Run the time model over the output of iCatcher+, OpenFace or OWLET, and write into `out`.

    iCatcher+'s labels and confidences go through a network fitted to human codes. Of any other
    per-frame output only the labels count. `options` say how to read the files. Those that are
    left at their defaults stay as in a file's last run, unless `forget` names them or is `all`.
    """
    out, options = Path(out), options or ReadOptions()
    if out.is_file():
        raise UsageError(f"{out}: it is a file. Name a folder for the results.")
    if any(path.resolve() == out.resolve() for path in as_paths(codes)):
        raise UsageError(f"{out}: it is both the input and the output. Name another folder.")
    files = find_codes(codes, options.format, prefer_frames=True)
    # An output folder inside the input's holds an earlier run, which is no input.
    files = [file for file in files if out.resolve() not in file.path.resolve().parents] or files

    defaults, given = ReadOptions().stored_in(out), options.stored_in(out)
    choices = Choices(defaults, {k: v for k, v in given.items() if v != defaults[k]}, forget)

    def job(recording: Recording, work: Work) -> RefineResult:
        with recording.result.lock(work.check):
            stored = dict(earlier.options) if (earlier := recording.remembered()) else {}
            if options.fps or options.videos:  # either one gives the frames their times
                stored |= {"fps": None, "videos": None}
            values, kept = choices.over(stored)
            try:
                reading = ReadOptions.from_stored(values, out) if kept else options
            except UsageError as error:
                remedy = "Give them again, or --forget all"
                raise InputError(recording.path, str(error).removesuffix("."), remedy) from error
            read = _per_frame(read_codes(recording.path, reading), reading)
            return _refine_one(read, recording, reading, kept)

    recordings = with_hashes([Recording(file.path, file.name, out) for file in files])
    return run_batch(place(recordings, "refine"), job, workers=1, progress=progress)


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
    if codes.format == "frames" and _is_coded_by_lookwise(Result.with_table(path)):
        cause = "it is a result of lookwise, which has been through the time model"
        raise InputError(path, cause, "Use it as it is")
    return codes


def _is_coded_by_lookwise(result: Result | None) -> bool:
    return result is not None and result.run().command not in ("", "convert")


def _refine_one(
    codes: Codes, recording: Recording, options: ReadOptions, kept: list[str]
) -> RefineResult:
    assert codes.frames is not None
    result = recording.result
    taken = [path for path in map(result.file, ("frames.csv", "looks.csv")) if path.exists()]
    if taken and not (result.exists() or result.was_interrupted()):
        cause = f"{taken[0]} is already there, and is not a result of refine"
        raise InputError(codes.path, cause, "Use another output folder")
    single = bool((codes.frames["look"] == "on").any())
    seen = codes.frames[codes.frames["look"] != "missing"]
    with_confidence = seen.empty or bool(seen["confidence"].notna().mean() > 0.9)
    learned = codes.format.startswith("icatcher") and with_confidence and not single
    refined = refine_frames(
        codes.frames, default_time_model(), icatcher_model() if learned else None
    )
    kind: Literal["icatcher", "plain"] = "icatcher" if learned else "plain"
    frames = frames_table(replace(codes, frames=refined.frames.assign(confidence=float("nan"))))
    models = [TIME_MODEL, ICATCHER_MODEL] if learned else [TIME_MODEL]
    used: dict[str, Any] = {
        "observation_model": kind,
        "fps": options.fps,
        "map": dict(options.names),
    }
    run = Run(
        lookwise_version=__version__,
        command="refine",
        models={path.stem: sha256_of(path) for path in models},
        settings=SettingsUsed(layout="single" if single else "sides", **used),
        sides=Sides.of(codes.recording.mirroring),
        warnings=[*codes.warnings] if learned else [*codes.warnings, _PLAIN],
    )
    source = codes.source_for(result).but(sha256=recording.hashes[0])
    settings = recording.settings("refine", source, options.stored_in(recording.out))
    run, frames, looks, doubts = write_tables(result, settings, (run, frames, refined.doubts))
    warnings = (*recording.notes, *run.warnings)
    return RefineResult(
        recording, frames[list(refined.frames)], looks, doubts, kind, codes.reading, warnings, kept
    )
