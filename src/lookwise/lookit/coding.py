"""Coding the videos of one response together."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lookwise.errors import InputError
from lookwise.formats.lookit_names import VideoName, recording_name
from lookwise.formats.model import ReadOptions
from lookwise.lookit.download import Member
from lookwise.lookit.plan import Plan
from lookwise.lookit.responses import number
from lookwise.lookit.spans import EXCLUDING, Span
from lookwise.parallel.batch import Work
from lookwise.results.files import sha256_of
from lookwise.results.recordings import Recording
from lookwise.results.records import ModelCopy, Source
from lookwise.results.result import Result
from lookwise.results.studies import find_results
from lookwise.results.upgrade import UNPACKED
from lookwise.results.zipped import size_of
from lookwise.screen.known import KnownMoment
from lookwise.screen.model_files import load_model
from lookwise.screen.options import ScreenOptions
from lookwise.screen.run import count_passes, watch, with_labels, write_codes
from lookwise.screen.settings import ScreenSettings
from lookwise.screen.tables import ScreenResult, Watched
from lookwise.vision.observations import Observations, read_observations

_ORIENTING_MS = 600  # the stimulus's lag, and an infant's time to get there
_LONGEST_TARGET_MS = 5000  # the last target's end event can come long after it went


@dataclass(frozen=True)
class Coded(Member):
    """A video that an earlier run coded, and that need not be at hand any more."""

    hash: str = ""


@dataclass(frozen=True)
class Coding:
    """What a run gives every response's coder, beside its settings."""

    model: ModelCopy | None
    labels: Mapping[str, Path]
    """The coding files of this run, by recording."""
    reading: ReadOptions | None
    keeps_labels: bool
    overlay: bool

    def added_to(
        self, options: ScreenOptions, recording: Recording, seen: Observations
    ) -> ScreenOptions:
        kept = recording.earlier_options(ScreenOptions).labels if self.keeps_labels else None
        options = options.but(model=self.model, labels=kept)
        return with_labels(options, recording, seen, self.labels.get(recording.name), self.reading)


def choose_videos(
    out: Path, response: str, given: Mapping[VideoName, Member]
) -> dict[VideoName, Member]:
    """Give a response's videos: those of the download, and those that were coded before.

    Of two copies the better counts, but one that has human work is never given up for another.
    """
    videos = dict(given)
    for result in find_results(out, f"{response}/") if (out / response).is_dir() else ():
        video, settings = VideoName.parse(Path(result.name).name), result.remembered()
        if video is None or settings is None:
            continue
        path = result.find_input(settings.input.path)
        if (unpacked := out / UNPACKED / response / path.name).is_file():
            path = unpacked
        earlier, new = (
            Coded(path, settings.input.bytes or 0, hash=settings.input.sha256),
            given.get(video),
        )
        if new is None or earlier.preference > new.preference:
            videos[video] = earlier
        elif result.journal().edits or result.journal(blind=True).edits:
            with suppress(InputError):  # it fails again, with its message, when it is coded
                videos[video] = new if new.sha256() == earlier.hash else earlier
    return videos


def code_response(
    plan: Plan, out: Path, settings: ScreenSettings, coding: Coding, work: Work
) -> tuple[list[ScreenResult], dict[VideoName, InputError]]:
    """Code each video that can be read, with one calibration. Give the results and the failures."""
    seen, failures, trained = {}, {}, None
    if coding.model is not None:
        trained = load_model(Result(out, plan.name).model_file(coding.model))
        trained.check_fit(settings)
    total = sum(member.size + 1 for member in plan.videos.values())
    total *= count_passes(trained, coding.overlay)
    for video, member in plan.videos.items():
        try:
            recording = Recording(member.path, recording_name(video), out)
            part = work.part((member.size + 1) / total)
            seen[video] = recording, _watch(recording, member, settings, part)
        except InputError as error:
            failures[video] = error
    age_days = number(plan.response.about.get("age_rounded_days"))
    age_years = round(age_days / 365.25, 2) if age_days >= 0 else None
    visit, stems = [], [video.stem for video in seen]
    for video, (recording, observations) in seen.items():
        source = Source(**observations.identity)
        targets = [
            span for span in plan.targets if span.video == video and settings.layout != "single"
        ]
        known = _known_moments(targets, source.first_frame_offset_ms or 0)
        options = ScreenOptions(
            settings=settings.of(recording.name), known=known, age_years=age_years
        )
        options = coding.added_to(options, recording, observations)
        visit.append(
            Watched(recording, observations, recording.settings("screen", source, options, stems))
        )
    if not visit:
        return [], failures
    with visit[0].recording.result.lock(work.check):
        part = work.part(1 / count_passes(trained, coding.overlay) / len(visit))
        results = write_codes(visit, trained, coding.overlay, part)
    for result in results:  # 0.2.0 unpacked each video here, and the download has it again
        copy = out / UNPACKED / plan.name / result.recording.path.name
        if (
            copy.is_file()
            and size_of(result.recording.path)
            and out not in result.recording.path.parents
        ):
            copy.unlink()
    return results, failures


def _watch(
    recording: Recording, member: Member, settings: ScreenSettings, work: Work
) -> Observations:
    if not isinstance(member, Coded):
        return watch(replace(recording, hashes=(member.sha256(),)), settings, work)
    if size_of(member.path) == member.size and sha256_of(member.path) == member.hash:
        return watch(replace(recording, hashes=(member.hash,)), settings, work)
    try:
        return read_observations(recording.result.observations)
    except FileNotFoundError as error:
        cause = "the video that was coded is gone, and so are its observations"
        raise InputError(member.path, cause, "Add that video to the download") from error


def _known_moments(targets: Sequence[Span], first_frame_ms: float) -> list[KnownMoment]:
    moments = []
    for span in targets:
        onset = span.onset_ms - first_frame_ms
        length = np.inf if span.offset_ms is None else span.offset_ms - span.onset_ms
        if span.place != "unknown" and not set(span.flags) & set(EXCLUDING):
            offset = onset + min(length, _LONGEST_TARGET_MS)
            moments.append(KnownMoment(onset + _ORIENTING_MS, offset, span.place))  # type: ignore[arg-type]
    return moments
