"""What a lab knows of its trials and Lookit does not: targets, word onsets, conditions."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lookwise.codes.names import area_name, folded, picture_key, readable
from lookwise.codes.timeline import SIDES
from lookwise.errors import InputError, UsageError
from lookwise.formats.lookit_names import protocol_name
from lookwise.formats.tables import listed, read_table, read_text, sheet_with
from lookwise.formats.trials import TARGET_PICTURE, read_target_sides
from lookwise.lookit.pictures import Picture, side_pictures
from lookwise.lookit.responses import Response, number
from lookwise.lookit.spans import Span, stimuli
from lookwise.measures.listening import TARGET_AREA
from lookwise.measures.trials import EXCLUDE_REASON
from lookwise.results.studies import DesignCopy

_TRIAL_KEYS = ("name", "stimulus", "trial")
_KEYS = (*_TRIAL_KEYS, "response", "child", "condition_number")
_TIMES = ("word_onset_ms", "word_in_audio_ms")
_PLACES = ("left", "right", "center")
_SHORTEST_WORD_ONSET_MS = 100
_OWN_FIELDS = (
    "target_side",
    TARGET_AREA,
    "target_image",
    "word_onset_ms",
    "condition",
    "phase",
    "calibration",
)
"""Taken from a trial's own data, where a jsPsych study can put them."""
_TAKEN = (
    *("onset_ms", "offset_ms", "exclude", "flags", "trial_number", "showing", "ended_by"),
    *("recording", "quality", "visit", "age_rounded_days", "mirrored"),
)
_PRIVATE = re.compile(r"birth|\bdob\b|global_?id|(nick|child|parent|given|first|last).?name", re.I)


def copy_design(path: Path) -> DesignCopy:
    """Read a design's file, for the study to keep."""
    if not path.is_file():
        raise InputError(path, "no such file", "Check --design, or give --forget design")
    text = read_text(path, content=sheet_with(path, [_KEYS]))
    return DesignCopy(name=readable(path.name), text=text)


class Design:
    """Gives each trial its fields: from its own data, and then from the rows that match it."""

    def __init__(self, copy: DesignCopy | None, fields: Sequence[str] = ()) -> None:
        if private := [name for name in fields if _PRIVATE.search(name)]:
            raise UsageError(f"Names and birth dates are never copied: leave out {private[0]}.")
        self.path = copy and Path(copy.name)
        self._fields = {key: key for key in _OWN_FIELDS} | {f"data_{key}": key for key in fields}
        self._rows: dict[int, tuple[dict[str, str], dict[str, Any]]] = {}
        self._lines: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._used: set[int] = set()
        self._unseen_fields = set(fields)
        self._unplaced: set[str] = set()
        if copy is not None:
            self._read(Path(copy.name), copy.text or "")

    def _read(self, path: Path, text: str) -> None:
        table = read_table(path, [_KEYS], content=text.encode())
        keys = {key: table.names(key).map(folded) for key in _KEYS if table.find(key)}
        values: dict[str, Any] = {
            name: table.text(name)
            for name, title in table.titles.items()
            if title and name not in keys
        }
        if private := [name for name in values if _PRIVATE.search(name)]:
            cause = "names and birth dates are never copied into results"
            raise InputError(path, cause, f"Remove the column {table.titles[private[0]]}")
        if taken := [name for name in values if name in _TAKEN]:
            cause = f"trials.csv has a column {taken[0]} of its own"
            raise InputError(path, cause, "Rename yours. To exclude trials, use exclude_reason")
        if "target_side" in values:
            values["target_side"] = read_target_sides(table)
        if "calibration" in values:
            values["calibration"] = places = values["calibration"].str.lower()
            table.refuse(
                "calibration", ~places.isin([*_PLACES, ""]), "is not left, right or center"
            )
        for name in [name for name in values if name.startswith("word_")]:
            if name not in _TIMES:
                cause = f"{table.titles[name]} is not a column that times the word"
                raise InputError(path, cause, f"Name it {' or '.join(_TIMES)}")
            times = table.times(name, empty_ok=True)
            wrong = (times != 0) & (times < _SHORTEST_WORD_ONSET_MS)
            table.refuse(name, wrong, "is too short to be ms", "Give it in ms")
            values[name] = dict(zip(table.cells.index, times, strict=True))
        for line in table.cells.index:
            wanted = {key: texts[line] for key, texts in keys.items() if texts[line]}
            if not wanted:
                cause = f"line {line} names no trial"
                raise InputError(path, cause, f"Fill in {' or '.join(keys)}")
            self._rows[line] = wanted, {name: column[line] for name, column in values.items()}
            self._lines[list(wanted.items())[-1]].append(line)

    def fields_of(self, response: Response, span: Span) -> dict[str, Any]:
        data = span.frame.data
        self._unseen_fields -= data.keys()
        fields = {name: data[key] for name, key in self._fields.items() if key in data}
        fields |= self._from_rows(response, span)
        for name, allowed in (("target_side", _PLACES[:2]), ("calibration", _PLACES)):
            if name in fields:
                text = str(fields[name]).lower()
                fields[name] = next((word for word in allowed if text in (word, word[0])), "")
        if TARGET_AREA in fields:
            fields[TARGET_AREA] = area_name(str(fields[TARGET_AREA]))
        if "condition" in fields:
            fields["condition"] = str(fields["condition"])
        if "word_onset_ms" in fields:
            fields["word_onset_ms"] = number(fields["word_onset_ms"]) - span.cue_ms
        if "word_in_audio_ms" in fields:
            audio_ms = math.nan if span.audio_ms is None else span.audio_ms - span.onset_ms
            fields["word_onset_ms"] = audio_ms + fields.pop("word_in_audio_ms")
            if math.isnan(audio_ms):
                fields.setdefault(EXCLUDE_REASON, "no_audio_start")
        return fields | self._target_picture(fields, span)

    def _target_picture(self, fields: dict[str, Any], span: Span) -> dict[str, str]:
        """Find the side on which this child saw the picture that is named as the target."""
        target = next((str(fields[name]) for name in TARGET_PICTURE if name in fields), None)
        if target is None:
            return {}
        pictures, stated = side_pictures(span.frame), fields.get("target_side")
        pictures += [
            Picture(side, picture_key(str(fields[f"{side}_image"])))
            for side in SIDES
            if f"{side}_image" in fields
        ]
        sides = {picture.side for picture in pictures if picture.is_called(target)}
        if len(sides) != 1:
            if stated:
                return {}
            self._unplaced.add(target)
            reason = fields.get(EXCLUDE_REASON) or "target_not_shown"
            return {EXCLUDE_REASON: reason} if pictures else {}
        (side,) = sides
        if stated and stated != side:
            cause = f"target_side is {stated} for {span.trial}, which showed {target} on the {side}"
            raise InputError(self.path or span.video.stem, cause, "Leave target_side out")
        names = {
            "target_image": next(one.name for one in pictures if one.is_called(target)),
            "distractor_image": next((one.name for one in pictures if one.side != side), ""),
        }
        return {"target_side": side, **names}

    def _from_rows(self, response: Response, span: Span) -> dict[str, Any]:
        has = {
            "name": [protocol_name(span.frame.id)],
            "stimulus": stimuli(span.frame),
            "trial": [span.trial, span.frame.id],
            "response": [response.uuid],
            "child": [response.about.get("child", "")],
            "condition_number": [response.about.get("condition_number", "")],
        }
        pairs = {(key, folded(text)) for key, texts in has.items() for text in texts}
        fields: dict[str, Any] = {}
        for line in sorted(line for pair in pairs for line in self._lines.get(pair, [])):
            wanted, values = self._rows[line]
            if not pairs.issuperset(wanted.items()):
                continue
            self._used.add(line)
            for name, value in values.items():
                empty = value == "" or (name in _TIMES and math.isnan(value))
                if not empty and fields.setdefault(name, value) != value:
                    cause = f"line {line} and an earlier one differ in {name} for {span.trial}"
                    raise InputError(str(self.path), cause, "Let only one of them match it")
        return fields

    @property
    def warnings(self) -> list[str]:
        """What was given and never used, which is usually a slip of the pen."""
        unused = sorted(self._rows.keys() - self._used)
        warnings = [f"{self.path}: these lines match no trial: {listed(unused)}."] if unused else []
        if self._unplaced:
            targets = listed(sorted(self._unplaced))
            warnings.append(f"Some trials do not show their target on one side: {targets}.")
        return warnings + [
            f"No trial has the field {name}." for name in sorted(self._unseen_fields)
        ]
