"""ELAN's `.eaf`, with a tier for each person."""

import mimetypes
from datetime import UTC, datetime
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from lookwise.errors import InputError
from lookwise.formats.model import Codes, Coding, ReadOptions
from lookwise.formats.recording import RecordingFacts
from lookwise.formats.spans import in_whole_ms
from lookwise.formats.tracks import TRIALS, Track, cells_of, coding_from_tracks, stated_sides

_SIDES_PROPERTY = "lookwise_sides"
_LOOKS_TYPE = "lookwise-looks"


def read(path: Path, options: ReadOptions, recording: RecordingFacts) -> Coding:
    # pympi's reader fails on files that scripts wrote, and prints.
    try:
        root = ElementTree.parse(path).getroot()
        if root.tag != "ANNOTATION_DOCUMENT":
            raise ValueError(f"it holds a {root.tag}")
        tracks, unaligned = _tracks(root)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        cause = f"not a readable ELAN file ({error})"
        raise InputError(path, cause, "Save it again from ELAN") from error
    said = [p.text or "" for p in root.iter("PROPERTY") if p.get("NAME") == _SIDES_PROPERTY]
    warnings = (f"{unaligned} annotations have no time, and are left out.",) * bool(unaligned)
    return coding_from_tracks(path, tracks, options, stated_sides(path, said), warnings)


def _tracks(root: ElementTree.Element) -> tuple[list[Track], int]:
    # ELAN's zero lies TIME_ORIGIN into the media.
    media = list(root.iter("MEDIA_DESCRIPTOR"))
    videos = [item for item in media if not item.get("MIME_TYPE", "").startswith("audio")]
    origin = float((videos or media)[0].get("TIME_ORIGIN", 0)) if media else 0.0
    slots = {
        slot.get("TIME_SLOT_ID"): float(slot.get("TIME_VALUE") or "nan") + origin
        for slot in root.iter("TIME_SLOT")
    }
    by_id = {item.get("ANNOTATION_ID"): item for item in root.iterfind("TIER/ANNOTATION/*")}

    def cell(item: ElementTree.Element) -> tuple[float, float, str]:
        timed = item
        for _ in range(100):  # a dependent annotation has the times of its parent
            if timed.tag != "REF_ANNOTATION":
                break
            timed = by_id.get(timed.get("ANNOTATION_REF"), timed)  # an orphan has no time
        onset, offset = (slots.get(timed.get(f"TIME_SLOT_REF{n}"), np.nan) for n in (1, 2))
        return onset, offset, item.findtext("ANNOTATION_VALUE", "").strip()

    tracks, unaligned = [], 0
    for tier in root.iterfind("TIER"):
        name = tier.get("TIER_ID", "")
        cells = cells_of(map(cell, tier.iterfind("ANNOTATION/*")))
        aligned = cells.dropna()
        unaligned += len(cells) - len(aligned)
        ours = tier.get("LINGUISTIC_TYPE_REF") == _LOOKS_TYPE
        tracks.append(Track(name, name, aligned, tier.get("PARTICIPANT", name) if ours else None))
    return tracks, unaligned


def write(codes: Codes, path: Path) -> None:
    from pympi.Elan import Eaf

    from lookwise.media.index import VIDEO_SUFFIXES

    document = Eaf(author="lookwise")
    changed = datetime.fromtimestamp(codes.path.stat().st_mtime, UTC)  # so that reruns are equal
    document.adocument["DATE"] = changed.isoformat(timespec="seconds")
    document.remove_tier("default")
    document.add_property(_SIDES_PROPERTY, codes.file_sides)
    document.add_linguistic_type(_LOOKS_TYPE)
    if (video := codes.recording.video) is not None and video.suffix.lower() in VIDEO_SUFFIXES:
        kind = mimetypes.guess_type(video.name)[0] or "video/*"
        document.add_linked_file(video.absolute().as_uri(), f"./{video.name}", kind)
    tiers = {}
    if len(codes.trials):
        trials = in_whole_ms(codes.trials).sort_values("onset_ms")
        if (trials["onset_ms"] < trials["offset_ms"].shift()).any():
            raise InputError(codes.path, "its trials overlap, which ELAN forbids", "Correct them")
        document.add_tier(TRIALS)
        tiers[TRIALS] = trials[["onset_ms", "offset_ms", "trial"]]
    for person, looks in in_whole_ms(codes.looks).groupby("person", sort=False):
        name = f"person {person!s}" if person in tiers else str(person)
        document.add_tier(name, _LOOKS_TYPE, part=str(person))
        tiers[name] = looks[["onset_ms", "offset_ms", "target"]]
    for name, cells in tiers.items():
        for onset, offset, value in cells.to_numpy(object):
            document.add_annotation(name, int(onset), int(offset), str(value))
    # ELAN numbers new annotations on from this.
    document.remove_property("lastUsedAnnotation")
    document.add_property("lastUsedAnnotationId", document.maxaid)
    document.to_file(str(path))
