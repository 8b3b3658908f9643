"""Which result is whose. A result belongs to its input's content, and its name is only a label."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path, PurePosixPath

from lookwise.errors import InputError
from lookwise.results.files import lock_on, sha256_of
from lookwise.results.recordings import Recording
from lookwise.results.records import Settings
from lookwise.results.result import HUMAN, Result
from lookwise.results.studies import find_results

_HASHING_THREADS = 4


@dataclass(frozen=True)
class _Stored:
    result: Result
    settings: Settings

    @property
    def input(self) -> Path:
        return self.result.locate(self.settings.input.path)

    @property
    def is_of_this_folder(self) -> bool:
        """False for the result of a run into a subfolder, as `-o results/second-try` makes."""
        if self.settings.name is not None:
            return self.settings.name.count("/") == self.result.name.count("/")
        folders = PurePosixPath(self.result.name).parent.parts
        return not folders or self.input.parent.parts[-len(folders) :] == folders


def content_hash(path: Path) -> str:
    """Give the SHA-256 of a file, or of all files in a folder that is one recording."""
    if not path.is_dir():
        return sha256_of(path)
    files = sorted(file for file in path.glob("[!.]*") if file.is_file())
    return hashlib.sha256("".join(map(sha256_of, files)).encode()).hexdigest()


def with_hashes(recordings: Sequence[Recording]) -> list[Recording]:
    """Hash each input. One that cannot be read gets none, and fails later with its own error."""

    def hashed(recording: Recording) -> Recording:
        with suppress(OSError):
            return replace(recording, hashes=(content_hash(recording.path),))
        return recording

    with ThreadPoolExecutor(_HASHING_THREADS) as threads:
        return list(threads.map(hashed, recordings))


def place(recordings: Sequence[Recording], command: str) -> list[Recording]:
    """Give hashed recordings their names in the output folder.

    The result of a renamed or moved input is renamed after it. An input whose name another
    input's result holds gets a further name.
    """
    if not recordings or not recordings[0].out.is_dir():
        return list(recordings)
    with lock_on(recordings[0].out / "names"):
        stored = list(_stored_in(recordings[0].out))
        own = _match(recordings, [one for one in stored if one.settings.command == command])
        names = _name(recordings, own, stored)
        _rename({one.result: names[recording] for recording, one in own.items()})
    return [
        replace(recording, name=names[recording], notes=_notes(recording, names, own))
        for recording in recordings
    ]


def hashes_of_joined(out: Path) -> set[str]:
    """Give the content of the files that are parts of joined recordings in a folder."""
    joined = (one for one in _stored_in(out) if one.settings.input.parts and one.is_of_this_folder)
    return {sha256 for one in joined for sha256 in one.settings.input.hashes}


def _stored_in(out: Path) -> Iterator[_Stored]:
    for result in find_results(out) if out.is_dir() else ():
        with suppress(InputError):  # its own job says what is wrong
            if (settings := result.remembered()) is not None:
                yield _Stored(result, settings)


def _match(recordings: Sequence[Recording], stored: Sequence[_Stored]) -> dict[Recording, _Stored]:
    """Pair inputs with results of the same content. A copy never takes its original's result."""
    by_content = defaultdict(list)
    for one in stored:
        # 0.2.0 stored no hash of a folder of keypoint files.
        for key in one.settings.input.hashes or [one.result.name]:
            by_content[key].append(one)
    rules: list[Callable[[Recording, _Stored], bool]] = [
        lambda recording, one: one.result.name == recording.name,
        lambda recording, one: (
            one.is_of_this_folder and one.input.resolve() == recording.path.resolve()
        ),
        lambda recording, one: one.is_of_this_folder and one.input.name == recording.path.name,
        lambda recording, one: one.is_of_this_folder and _has_lost_its_input(one),
    ]
    own: dict[Recording, _Stored] = {}
    taken: set[Result] = set()
    for fits in rules:
        for recording in recordings:
            for one in (
                one for key in (*recording.hashes, recording.name) for one in by_content[key]
            ):
                if recording not in own and one.result not in taken and fits(recording, one):
                    own[recording] = one
                    taken.add(one.result)
    return own


def _has_lost_its_input(one: _Stored) -> bool:
    part = (one.settings.input.parts or [one.settings.input])[0]
    try:
        return content_hash(one.result.locate(part.path)) != part.sha256
    except OSError:
        return True


def _name(
    recordings: Sequence[Recording], own: dict[Recording, _Stored], stored: Sequence[_Stored]
) -> dict[Recording, str]:
    names = {rec: one.result.name for rec, one in own.items() if _still_fits(one.result.name, rec)}
    leaving = {one.result for recording, one in own.items() if recording not in names}
    holders = {one.result.name.casefold(): one for one in stored if one.result not in leaving}
    taken, vacated = set(holders), {result.name.casefold() for result in leaving}
    waiting = [recording for recording in recordings if recording not in names]
    # Those whose name is free come first, so that no further name takes it from them.
    for recording in sorted(waiting, key=lambda recording: recording.name.casefold() in holders):
        for name in _candidates(recording, holders.get(recording.name.casefold())):
            has_work = recording in own and own[recording].result.file(HUMAN).exists()
            would_mix = has_work and Result(recording.out, name).file(HUMAN).exists()
            if name.casefold() not in taken and (name.casefold() in vacated or not would_mix):
                break
        names[recording] = name if recording.hashes else recording.name
        taken.add(name.casefold())
    return names


def _still_fits(name: str, recording: Recording) -> bool:
    """Whether a result's name is its input's, perhaps with more folders."""
    path = recording.path.absolute()
    forms = (path.as_posix(), path.with_name(PurePosixPath(recording.name).name).as_posix())
    is_longer = len(name) > len(recording.name) and any(f.endswith(f"/{name}") for f in forms)
    return name == recording.name or is_longer


def _candidates(recording: Recording, holder: _Stored | None) -> Iterator[str]:
    yield recording.name
    above = recording.path.resolve().parts[1 : -1 - recording.name.count("/")]
    if above and holder is not None and holder.input.parent != recording.path.resolve().parent:
        yield f"{above[-1]}/{recording.name}"
    yield from (f"{recording.name} ({number})" for number in count(2))


def _rename(names: dict[Result, str]) -> None:
    """Two results may have swapped names, so one that is in another's way steps aside first."""
    moving = {result: name for result, name in names.items() if result.name != name}
    wanted = {name.casefold() for name in moving.values()}
    aside = {
        result.rename(f"{result.name} (moving)")
        if result.name.casefold() in wanted
        else result: name
        for result, name in moving.items()
    }
    for result, name in aside.items():
        result.rename(name)


def _notes(
    recording: Recording, names: dict[Recording, str], own: dict[Recording, _Stored]
) -> tuple[str, ...]:
    if recording not in own and names[recording] != recording.name:
        return (f"{recording.name} is the result of another input, so this one has another name.",)
    if recording in own and (before := own[recording].result.name) != names[recording]:
        return (f"Its result and human work were named {before}, and have been renamed.",)
    return ()
