"""The options that a Lookit study remembers: its own, and all those of `screen` and `measure`."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from lookwise.errors import MALFORMED, InputError, UsageError
from lookwise.lookit.design import copy_design
from lookwise.measures.settings import HABITUATION_OPTIONS, Habituation, MeasureSettings
from lookwise.results.options import Choices
from lookwise.results.records import fault_of
from lookwise.results.studies import LookitRecord
from lookwise.screen.settings import ScreenSettings, read_given

_OWN = {"design": "design", "field": "fields", "export": "exports", "model": "model"}
_OWN |= {"frame_events": "frame_events", "sounds": "sounds"}
"""Each option's field of the record."""
_SCREEN = [name for name in vars(ScreenSettings()) if name not in ("mirrored", "stills")]
_MEASURE = MeasureSettings().as_options()


def _options_of(record: LookitRecord, screen: ScreenSettings) -> dict[str, Any]:
    options = {option: getattr(record, field) for option, field in _OWN.items()}
    options |= {name: getattr(screen, name) for name in _SCREEN}
    return options | {"mirrored": record.mirrored, "labels": None} | record.settings.as_options()


DEFAULTS = _options_of(LookitRecord(withdrawn=[]), ScreenSettings())


def given_options(
    settings: MeasureSettings | Mapping[str, Any] | None, screen: Mapping[str, Any]
) -> dict[str, Any]:
    """Give what a call says of measuring and coding, by option. `settings` whole stay whole."""
    if isinstance(settings, MeasureSettings):
        measuring: dict[str, Any] = {"settings": settings}
    else:
        measuring = dict(settings or {})
        if isinstance(criterion := measuring.get("habituation"), Habituation):
            measuring |= {
                one: getattr(criterion, part) for one, part in HABITUATION_OPTIONS.items()
            }
        if "named_windows" in measuring:
            measuring["named_window"] = tuple(measuring.pop("named_windows"))
    if unknown := (measuring.keys() - {*_MEASURE, "settings"}) | (screen.keys() - _SCREEN):
        raise UsageError(f"A Lookit study has no setting {min(unknown)}.")
    return measuring | read_given(**screen)


def with_options(
    record: LookitRecord, given: Mapping[str, Any], forget: Collection[str], record_file: Path
) -> tuple[LookitRecord, list[str]]:
    """Give the record with this call's options, and list those that were kept."""
    choices, whole = Choices(DEFAULTS, given, forget), given.get("settings")
    stored = _options_of(record, screen_settings(record, record_file))
    if whole:
        stored |= _MEASURE
    if choices.forgets("habituation"):
        stored |= {option: _MEASURE[option] for option in HABITUATION_OPTIONS}
    if given.get("habituation") not in (None, "threshold", "absolute"):
        stored["habituation_threshold_ms"] = None
    values, kept = choices.over(stored)
    if (design := values["design"]) and design.text is None:
        values["design"] = copy_design(Path(design.name))
    screen = ScreenSettings(**{name: values[name] for name in _SCREEN})
    changed = record.but(
        **{field: values[option] for option, field in _OWN.items()},
        mirrored=values["mirrored"],
        faces={} if choices.forgets("face") else record.faces,
        screen=TypeAdapter(ScreenSettings).dump_python(screen, mode="json"),
        settings=whole or MeasureSettings.from_options({name: values[name] for name in _MEASURE}),
    )
    return changed, kept


def screen_settings(record: LookitRecord, record_file: Path) -> ScreenSettings:
    try:
        return TypeAdapter(ScreenSettings).validate_python(record.screen)
    except MALFORMED as error:
        raise InputError(record_file, f"not readable ({fault_of(error)})", "Restore it") from error
