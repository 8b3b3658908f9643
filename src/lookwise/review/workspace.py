"""What one launch has open."""

import threading
from typing import Any, TypeVar

import numpy as np

from lookwise.errors import UsageError
from lookwise.media.frames import first_frame_ms
from lookwise.results.edits import Edit, Labelling, TimedRoomEdit, WithLooks
from lookwise.results.result import Result
from lookwise.results.studies import lookit_study
from lookwise.review import requests
from lookwise.review.catalog import Catalog
from lookwise.review.gaze_labels import gather_labels
from lookwise.review.pictures import Pictures
from lookwise.review.rooms import RoomView
from lookwise.review.screens import ScreenView
from lookwise.review.worker import Updater

_MOST_OPEN = 2

Key = TypeVar("Key")
Kept = TypeVar("Kept")
View = TypeVar("View", ScreenView, RoomView)


class NotHereError(UsageError):
    """The folder has no such recording or frame."""


class Workspace:
    def __init__(self, catalog: Catalog, coder: str | None) -> None:
        self.catalog, self.coder, self.updater = catalog, coder, Updater(catalog.folder)
        self.editing = threading.Lock()
        self._views: dict[str, ScreenView | RoomView] = {}
        self._pictures: dict[tuple[str, int, str], Pictures] = {}
        self._keeping, self._reading = threading.Lock(), threading.Lock()

    def result(self, name: str) -> Result:
        if name not in self.catalog.results:
            raise NotHereError("This folder has no such recording.")
        return self.catalog.results[name]

    def view(self, name: str, *, fresh: bool = False) -> ScreenView | RoomView:
        """Only the page's loading of codes waits for the tables to be read again."""
        result = self.result(name)
        if not fresh and (view := self._views.get(name)):
            return view
        with self._reading:
            view = self._views.get(name)
            if view is None or view.stamp != result.stamp():
                view = RoomView(result) if result.run().is_room else ScreenView(result)
            return self._keep(self._views, name, view)

    def view_of(self, kind: type[View], name: str) -> View:
        if not isinstance(view := self.view(name), kind):
            raise UsageError("That cannot be done to this kind of recording.")
        return view

    def codes(self, name: str, coder: str, is_blind: bool) -> bytes:
        view = self.view(name, fresh=True)
        if isinstance(view, RoomView):
            return view.codes()
        return view.codes(coder, is_blind, self.catalog.trials(name))

    def state(self, name: str, coder: str, is_blind: bool) -> dict[str, Any]:
        view, errors = self.view(name), self.updater.errors
        state = view.state(coder) if isinstance(view, RoomView) else view.state(coder, is_blind)
        path, behind = view.result.run_file, view.result.is_stale()
        if behind and path not in self.updater.pending and path not in errors:
            self.updater.ask(path)  # the edit is another launch's, or was made by hand
        study = lookit_study(view.result.folder.parent).record_file
        return state | {"behind": behind, "error": errors.get(path) or errors.get(study)}

    def edit_screen(
        self, name: str, asked: requests.ScreenEdit, coder: str, is_blind: bool
    ) -> dict[str, Any]:
        view = self.view_of(ScreenView, name)
        with self.editing:
            done = view.edit(asked, coder, is_blind)
        if not is_blind:
            self.updater.ask(view.result.run_file)
        return self.state(name, coder, is_blind) | {"edit": _about(done)}

    def edit_room(self, name: str, asked: requests.RoomEdit, coder: str) -> dict[str, Any]:
        view = self.view_of(RoomView, name)
        with self.editing:
            done = view.edit(asked, coder)
            if isinstance(done, Labelling):
                gather_labels(self.catalog.results.values(), self.catalog.folder)
        self.updater.ask(view.result.run_file)
        return self.state(name, coder, False) | {"edit": _about(done)}

    def jpeg(self, name: str, row: int) -> bytes:
        """A room's recording may be several files, one after the other."""
        view = self.view(name)
        if not 0 <= row < len(view.time_ms):
            raise NotHereError("The recording has no such frame.")
        parts = view.settings.input.videos
        firsts = [part.first_frame for part in parts]
        place = int(np.searchsorted(firsts, row, side="right")) - 1
        part, first = parts[place], firsts[place]
        key = name, place, repr((part, len(view.time_ms)))
        if (pictures := self._pictures.get(key)) is None:
            video = self.catalog.video(view.result, part)
            offset_ms = first_frame_ms(video) - part.start_ms
            pictures = Pictures(video, view.time_ms[first:], offset_ms)
        return self._keep(self._pictures, key, pictures).jpeg(row - first)

    def _keep(self, kept: dict[Key, Kept], key: Key, item: Kept) -> Kept:
        with self._keeping:
            kept.pop(key, None)
            kept[key] = item
            for old in list(kept)[:-_MOST_OPEN]:
                del kept[old]
        return item


def _about(edit: Edit) -> dict[str, Any]:
    """Say what kind of edit it was, and where the page can show it."""
    onset_ms = edit.looks[0].onset_ms if isinstance(edit, WithLooks) else None
    if isinstance(edit, TimedRoomEdit):
        onset_ms = edit.entry.time_ms
    return {"kind": edit.kind, "onset_ms": onset_ms}
