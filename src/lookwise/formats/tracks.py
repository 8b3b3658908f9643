"""Finding the looks among the tiers, columns or subjects of a general annotation tool."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from lookwise.codes.looks import PARTICIPANT
from lookwise.codes.timeline import SCREEN_LOOKS
from lookwise.errors import InputError
from lookwise.formats.model import IGNORE, Coding, ReadOptions, Sides, no_trials
from lookwise.formats.spans import check_times, looks_from_spans, names_people, translate
from lookwise.formats.tables import Table, column_key, listed

TRIALS = "trial"
_TRIAL_NAMES = (TRIALS, "trials")


@dataclass(frozen=True)
class Track:
    name: str
    group: str
    """The tier, column or subject. A Datavyu column has a track for each of its codes."""
    cells: pd.DataFrame
    """`onset_ms, offset_ms, code`, and perhaps `reason`. A point has no offset."""
    person: str | None = None
    """Whose looks they are, in a track that lookwise wrote."""

    @property
    def codes(self) -> list[str]:
        return [code for code in self.cells["code"].unique() if code]


def cells_of(rows: Iterable[tuple[float, float, str]]) -> pd.DataFrame:
    cells = pd.DataFrame(list(rows), columns=["onset_ms", "offset_ms", "code"])
    return cells.astype({"onset_ms": float, "offset_ms": float, "code": str})


def stated_sides(path: Path, words: Iterable[str]) -> Sides | None:
    """Read whose left a file says that it means."""
    said = {word.strip().casefold() for word in words} - {""}
    if said == {"participant"}:
        return "participant"
    if said == {"image"}:
        return "image"
    if said:
        cause = f"its sides are given as {listed(sorted(said))}"
        raise InputError(path, cause, "Write either participant or image throughout")
    return None


def choose_observation(
    path: Path, names: Sequence[str], options: ReadOptions, more: str = ""
) -> str:
    """Pick one of the recordings that a file holds."""
    if options.observation in names:
        return str(options.observation)
    if len(names) == 1 and (options.observation is None or not names[0]):
        return names[0]
    lacks = f"has no recording {options.observation}, and " * (options.observation is not None)
    cause = f"it {lacks}holds these recordings: {listed(names, 30)}{more}"
    raise InputError(path, cause, "Choose one with --observation")


def one_observation(table: Table, options: ReadOptions, *columns: str) -> Table:
    """Keep the rows of one recording, which the first of `columns` names."""
    names = table.text(*columns)
    names = names.mask(names == "").ffill().fillna("")
    if names.empty:
        raise InputError(table.path, "it has a header and no rows", "Export it again")
    return table.where(names == choose_observation(table.path, list(names.unique()), options))


def coding_from_tracks(
    path: Path,
    tracks: Sequence[Track],
    options: ReadOptions,
    sides: Sides | None = None,
    warnings: tuple[str, ...] = (),
) -> Coding:
    """Take the looks from the tracks that are named, or else from the one that holds looks."""
    trials = trials_of(tracks, options)
    tracks = [*tracks, *_joined_by_name(tracks, options)]
    if options.tiers:
        chosen = [_named(path, tracks, tier, options) for tier in options.tiers]
    else:
        chosen = [track for track in tracks if track.person] or [_only(path, tracks, options)]
    timed = pd.concat([trials, *(track.cells for track in chosen)])
    times = timed[["onset_ms", "offset_ms"]].to_numpy(float)
    if not len(times):
        raise InputError(path, "nothing is coded in it", "Check that it is the right file")
    check_times(path, times[:, 0], np.nan_to_num(times[:, 1]))
    start, end = float(np.nanmin(times)), float(np.nanmax(times))
    codes = [code for track in chosen for code in track.codes]
    among_people = len(chosen) > 1 and names_people(codes, [track.group for track in chosen])
    spans = []
    for track in chosen:
        person = track.person or (track.group if len(chosen) > 1 else PARTICIPANT)
        free = track.person not in (None, PARTICIPANT) or among_people
        cells = track.cells.assign(target=translate(path, track.cells["code"], options, free=free))
        cells = _hold_points(cells[cells["target"] != IGNORE], end)
        # What lookwise wrote may have been corrected since, so its source is not known.
        source = "" if track.person else "human"
        spans.append(cells.assign(person=options.renamed(person), source=source))
    extent = (start, end) if options.uncoded else None
    looks = looks_from_spans(path, pd.concat(spans), options.uncoded, extent)
    sides = sides if all(track.person for track in chosen) else None  # a lab's own tier may differ
    return Coding(looks, trials, sides=sides, warnings=warnings)


def _hold_points(cells: pd.DataFrame, end: float) -> pd.DataFrame:
    """A point is a mark that holds until the next cell."""
    cells = cells.sort_values("onset_ms", kind="stable")
    following = cells["onset_ms"].shift(-1, fill_value=end)
    return cells.assign(offset_ms=cells["offset_ms"].fillna(following))


def _is_trials(track: Track) -> bool:
    return track.person is None and track.group.casefold() in _TRIAL_NAMES


def trials_of(tracks: Sequence[Track], options: ReadOptions, end: float = np.nan) -> pd.DataFrame:
    """Give the trials of the tier or column named trial. A last point holds until `end`."""
    own = [track for track in tracks if _is_trials(track) and len(track.cells)]
    if not own:
        return no_trials()
    trials = own[0].cells.rename(columns={"code": "trial"})
    for track in own[1:]:
        trials[column_key(track.name.removeprefix(track.group))] = track.cells["code"]
    trials = _hold_points(trials, end)
    trials = trials[trials["offset_ms"] > trials["onset_ms"]].reset_index(drop=True)
    if trials["trial"].duplicated().any() or (trials["trial"] == "").any():
        trials["condition"] = trials.get("condition", trials["trial"])
        trials["trial"] = [str(number + 1) for number in trials.index]
    if "target_side" in trials:
        trials["target_side"] = [options.renamed(side) for side in trials["target_side"]]
    return trials.reindex(columns=list(dict.fromkeys([*no_trials(), *trials])))


def _joined_by_name(tracks: Sequence[Track], options: ReadOptions) -> list[Track]:
    """Some labs keep a tier for each look, named after it."""
    named = {
        track.group: track.cells.assign(code=track.group)
        for track in tracks
        if options.look_of(track.group, others=False) in SCREEN_LOOKS and len(track.cells)
    }
    name = "+".join(named)
    return [Track(name, name, pd.concat(named.values(), ignore_index=True))] if named else []


def _named(path: Path, tracks: Sequence[Track], tier: str, options: ReadOptions) -> Track:
    wanted = tier.casefold()
    found = [track for track in tracks if track.name.casefold() == wanted] or [
        track
        for track in tracks
        if wanted in (track.group.casefold(), (track.person or "").casefold())
    ]
    if not any(track.codes for track in found):
        raise InputError(path, f"it has nothing in {tier}. {_holdings(tracks)}", "Check --tier")
    found = [track for track in found if track.person] or found
    return found[0] if len(found) == 1 else _only(path, found, options)


def _only(path: Path, tracks: Sequence[Track], options: ReadOptions) -> Track:
    """Pick the one track that has looks among its codes."""
    likely = [
        track
        for track in tracks
        if not _is_trials(track)
        and any(options.look_of(code, others=False) in SCREEN_LOOKS for code in track.codes)
    ]
    if len(likely) > 1:
        cause = f"several parts of it could hold the looks. {_holdings(likely)}"
        raise InputError(path, cause, "Choose with --tier, once for each person")
    if not likely or not all(options.look_of(code) for code in likely[0].codes):
        remedy = (
            "Choose a part with --tier, and say what its codes mean, as in --map L=left,x=ignore"
        )
        raise InputError(path, f"no part of it holds only looks. {_holdings(tracks)}", remedy)
    return likely[0]


def _holdings(tracks: Sequence[Track]) -> str:
    parts = [f"{listed([track.name])} ({listed(track.codes, 6)})" for track in tracks[:25]]
    more = f" and {len(tracks) - 25} more" * (len(tracks) > 25)
    return f"It holds: {'; '.join(parts) or 'nothing'}{more}"
