"""`convert`: from one coding format to another."""

from dataclasses import dataclass, replace
from pathlib import Path

from lookwise.analysis.reading import read_codes
from lookwise.errors import InputError, UsageError
from lookwise.formats.finding import CodesFile, find_codes
from lookwise.formats.framing import with_frames
from lookwise.formats.model import Codes, ReadOptions, Sides
from lookwise.formats.read import across_the_camera, shifted
from lookwise.formats.recording import (
    RecordingFacts,
    stem_of,
)
from lookwise.formats.registry import Format, format_to_write
from lookwise.formats.spans import in_whole_ms
from lookwise.parallel.batch import Batch, Progress, run_batch
from lookwise.results import records
from lookwise.results.files import atomic, has_content_of
from lookwise.results.result import Result

_OUR_FORMATS = ("looks", "frames")


@dataclass(frozen=True)
class Conversion:
    codes: Codes
    """What was read, in the participant's sides, without its frames."""
    path: Path
    format: str
    sides: Sides
    """Whose left the written file means."""
    warnings: tuple[str, ...]

    @property
    def writing(self) -> str:
        """Say how the file was written, for a summary."""
        return replace(self.codes, format=self.format, file_sides=self.sides).reading


def convert(
    codes: str | Path,
    out: str | Path,
    options: ReadOptions | None = None,
    *,
    to: str | None = None,
    to_sides: Sides | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Batch[Conversion]:
    """Convert a coding file, or each one in a folder.

    `to` names the format, unless `out`'s ending shows it. VCode and iCatcher+ files get the
    image's sides, and the others the participant's, unless `to_sides` says otherwise.
    A file that is already there with other content is replaced only with `overwrite`.
    """
    source, out, options = Path(codes), Path(out), options or ReadOptions()
    into_folder = source.is_dir() or out.is_dir()
    if into_folder and (out.is_file() or to is None):
        raise UsageError("To convert into a folder, give a folder as OUT, and --to.")
    format = format_to_write(Path() if into_folder else out, to)

    def job(file: CodesFile, _: object) -> Conversion:
        path = out / f"{file.name}{format.ending}" if into_folder else out
        read = read_codes(file.path, options)
        return write_codes(read, path, format.name, to_sides, options.fps, overwrite=overwrite)

    files = find_codes(source, options.format, prefer_frames=format.per_frame)
    return run_batch(files, job, workers=1, progress=progress)


def write_codes(
    codes: Codes,
    path: str | Path,
    to: str | None = None,
    sides: Sides | None = None,
    fps: float | None = None,
    *,
    overwrite: bool = False,
) -> Conversion:
    """Write codes in a format's sides and on its clock. `fps` serves where no frames are known."""
    path = Path(path)
    format = format_to_write(path, to)
    if sides not in (None, "participant", *["image"] * (format.name not in _OUR_FORMATS)):
        raise UsageError(f"A {format.name} file cannot have the {sides}'s sides.")
    if path.exists() and path.samefile(codes.path):
        raise InputError(path, "it is both the input and the output", "Name another output")
    sides = sides or format.sides or "participant"
    outgoing = with_frames(codes, fps) if format.per_frame else codes
    outgoing = replace(outgoing, file_sides=sides)
    if sides == "image":
        outgoing = across_the_camera(outgoing)
    if format.player_clock:
        outgoing = shifted(outgoing, codes.recording.first_frame_offset_ms)
    if in_whole_ms(outgoing.looks).empty:
        raise InputError(codes.path, "no look lasts 1 ms within the video", "Check its times")
    assert format.write is not None
    with atomic(path) as scratch:
        format.write(outgoing, scratch)
        if path.exists() and not (overwrite or has_content_of(path, scratch)):
            remedy = "Name another output, or give --overwrite"
            raise InputError(path, "it is already there, with other content", remedy)
        if path.name.endswith(format.ending) and format.name in _OUR_FORMATS:
            _keep_facts(codes, path, overwrite)
    codes = replace(codes, frames=None)  # a batch would otherwise hold every recording's frames
    return Conversion(codes, path, format.name, sides, codes.warnings + _losses(outgoing, format))


def _losses(codes: Codes, format: Format) -> tuple[str, ...]:
    losses = []
    if len(codes.trials) and format.name in (*_OUR_FORMATS, "table", "icatcher", "icatcher-npz"):
        losses.append(
            f"The {format.name} format has no trials. Give measure the original as --trials."
        )
    if format.player_clock and format.name != "table" and codes.looks["onset_ms"].min() < -1:
        losses.append("Looks before the video's time zero are cut off.")
    return tuple(losses)


def _keep_facts(codes: Codes, table: Path, overwrite: bool) -> None:
    """Store the mirroring and the clock offset, so that the way back uses the same ones."""
    facts, result = codes.recording, Result(table.parent, stem_of(table))
    if result.exists():
        stored = RecordingFacts.of(result)
        same_side = stored.mirroring.mirrored == facts.mirroring.mirrored
        if same_side and stored.first_frame_offset_ms == facts.first_frame_offset_ms:
            return
        if not overwrite:
            remedy = "Name another output, or give it as --videos to use its facts"
            raise InputError(result.run_file, "it has another mirroring or clock offset", remedy)
    elif codes.file_sides != "image" and facts == RecordingFacts():
        return  # nothing is known, and nothing was assumed
    run = records.Run(
        command="convert",
        input=codes.source_for(result).but(path=result.stored_path(codes.path)),
        settings=records.SettingsUsed(layout=facts.layout),
        sides=records.Sides.of(facts.mirroring),
        warnings=list(codes.warnings),
    )
    result.publish(run, {})
