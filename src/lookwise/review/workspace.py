"""One folder of results, as a launch has it open."""

import threading
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from lookwise.codes.arrays import Picture
from lookwise.errors import InputError, UsageError
from lookwise.media.frames import first_frame_ms
from lookwise.media.sound import read_stretch
from lookwise.results.edits import Edit, Labelling, Removal
from lookwise.results.result import Result
from lookwise.results.studies import lookit_study, study_in
from lookwise.review import requests
from lookwise.review.blind_coding import BlindCoding
from lookwise.review.catalog import Catalog
from lookwise.review.describing import describe, span_of
from lookwise.review.gaze_labels import ALL_LABELS, gather_labels
from lookwise.review.pictures import Pictures, as_jpeg
from lookwise.review.rooms import RoomView
from lookwise.review.screens import ScreenView
from lookwise.review.view import View
from lookwise.review.worker import Updater
from lookwise.update import update_result

SOUND_RATE, SOUND_PIECE_MS = 24_000, 10_000
_MOST_OPEN = 2

Key = TypeVar("Key")
Kept = TypeVar("Kept")
Kind = TypeVar("Kind", ScreenView, RoomView)


class NotHereError(UsageError):
    """The folder has no such recording or frame."""


class Workspace:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog, self.updater = catalog, Updater(catalog.folder)
        self.editing = threading.Lock()
        self._views: dict[str, View] = {}
        self._pictures: dict[tuple[str, int, str], Pictures] = {}
        self._keeping, self._reading = threading.Lock(), threading.Lock()

    def catch_up(self) -> None:
        """Have the worker write any edits that the tables lack, as after a killed launch."""
        results = self.catalog.results.values()
        for result in results:
            with suppress(InputError):  # the page says so when the recording is opened
                if result.is_stale():
                    self.updater.ask(result.run_file)
        if study_in(self.catalog.folder) is not None:  # it checks the studies after any result
            self.updater.ask(next(iter(results)).run_file)

    def result(self, name: str) -> Result:
        if name not in self.catalog.results:
            raise NotHereError("This folder has no such recording. Go back to the list.")
        return self.catalog.results[name]

    def view(self, name: str, *, fresh: bool = False) -> View:
        """Only what asks for a `fresh` one waits for the tables to be read again."""
        result = self.result(name)
        if not fresh and (view := self._views.get(name)):
            return view
        with self._reading:
            view = self._views.get(name)
            if view is None or view.stamp != result.stamp():
                if result.run().is_room:
                    view = RoomView(result)
                else:
                    trials, is_lookit = self.catalog.trials(name), self.catalog.is_lookit(name)
                    view = ScreenView(result, trials, is_lookit=is_lookit)
            return self._keep(self._views, name, view)

    def forget_views(self) -> None:
        self._views = {}

    def view_of(self, kind: type[Kind], name: str, *, fresh: bool = False) -> Kind:
        if not isinstance(view := self.view(name, fresh=fresh), kind):
            raise UsageError("That cannot be done to this kind of recording.")
        return view

    def codes(self, name: str, coder: str, is_blind: bool) -> bytes:
        return self.view(name, fresh=True).codes(coder, is_blind)

    def state(self, name: str, coder: str, is_blind: bool) -> dict[str, Any]:
        view, errors = self.view(name), self.updater.errors
        state = BlindCoding(view, coder).state() if is_blind else view.state(coder)
        path, behind = view.result.run_file, view.result.is_stale()
        if behind and path not in self.updater.pending and path not in errors:
            self.updater.ask(path)  # the edit is another launch's, or was made by hand
        study = lookit_study(view.result.folder.parent).record_file
        return state | {"behind": behind, "error": errors.get(path) or errors.get(study)}

    def edit(self, name: str, asked: requests.Edit, coder: str, is_blind: bool) -> dict[str, Any]:
        """Save an edit, and give the state after it."""
        with self.editing:
            if is_blind:
                done = BlindCoding(self.view(name), coder).edit(asked)
            else:
                done = self._view_to_edit(name, asked).edit(asked, coder)
                self.updater.ask(self.result(name).run_file)
            has_labels = (self.catalog.folder / ALL_LABELS).is_file()
            if isinstance(done, Labelling) or (has_labels and isinstance(done, Removal)):
                gather_labels(self.catalog.results.values(), self.catalog.folder)
        return self.state(name, coder, is_blind) | {"edit": _about(done)}

    def _view_to_edit(self, name: str, asked: requests.Edit) -> View:
        """A name is checked against tables that hold every earlier edit of people and seats."""
        if isinstance(asked, requests.PersonEdit | requests.Region):
            with suppress(InputError):  # this edit may be the remedy
                update_result(self.result(name))
            return self.view_of(RoomView, name, fresh=True)
        return self.view(name)

    def jpeg(self, name: str, row: int, is_blind: bool = False) -> bytes:
        """Give a frame. A room without its video has skeletons instead."""
        view = self.view(name)
        if not 0 <= row < len(view.time_ms):
            raise NotHereError("The recording has no such frame.")
        if not isinstance(view, RoomView):
            only = view.crop if is_blind and isinstance(view, ScreenView) else None
            return as_jpeg(self._picture(view, name, row), only)
        with suppress(InputError):
            if view.is_from_pixels:
                return as_jpeg(self._picture(view, name, row))
        return as_jpeg(view.skeletons.picture(row, view.size))

    def _picture(self, view: View, name: str, row: int) -> Picture:
        """A room's recording may be several files, one after the other."""
        parts = view.settings.input.videos
        firsts = [part.first_frame for part in parts]
        place = int(np.searchsorted(firsts, row, side="right")) - 1
        part, first = parts[place], firsts[place]
        key = name, place, repr((part, len(view.time_ms)))
        if (pictures := self._pictures.get(key)) is None:
            video = self.catalog.video(view.result, part)
            offset_ms = first_frame_ms(video) - part.start_ms
            pictures = Pictures(video, view.time_ms[first:], offset_ms)
        return self._keep(self._pictures, key, pictures).picture(row - first)

    def sound(self, name: str, piece: int) -> bytes:
        """Give one `SOUND_PIECE_MS` of the sound as 16-bit samples, or none if it has none."""
        view = self.view(name)
        parts = view.settings.input.videos if self.catalog.row(name)["has_pixels"] else []
        onset_ms, heard = piece * SOUND_PIECE_MS, False
        samples = np.zeros(SOUND_RATE * SOUND_PIECE_MS // 1000)
        ends = [*(part.start_ms for part in parts[1:]), view.edges[-1]]
        for part, end_ms in zip(parts, ends, strict=False):
            first, last = max(onset_ms, part.start_ms), min(onset_ms + SOUND_PIECE_MS, end_ms)
            if first < last:
                video = self.catalog.video(view.result, part)
                own = read_stretch(video, SOUND_RATE, first - part.start_ms, last - part.start_ms)
                rest = samples[round((first - onset_ms) * SOUND_RATE / 1000) :]
                rest[: len(own)], heard = own[: len(rest)], heard or bool(len(own))
        return (samples * 32767).astype("<i2").tobytes() if heard else b""

    def _keep(self, kept: dict[Key, Kept], key: Key, item: Kept) -> Kept:
        with self._keeping:
            kept.pop(key, None)
            kept[key] = item
            for old in list(kept)[:-_MOST_OPEN]:
                del kept[old]
        return item


def _about(edit: Edit) -> dict[str, Any]:
    """Say what an edit was, and where the page can show it."""
    span = span_of(edit)
    return {"kind": edit.kind, "text": describe(edit), "onset_ms": span and span[0]}
