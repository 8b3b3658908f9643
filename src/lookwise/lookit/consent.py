"""Taking the responses that may not be used out of a study's folder, and bringing them back."""

import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from lookwise.errors import InputError
from lookwise.formats.tables import listed
from lookwise.lookit.plan import Skip
from lookwise.lookit.responses import GONE, NO_CONSENT, WITHDRAWN, Responses
from lookwise.lookit.study import responses_in, tabulate_study
from lookwise.results.studies import REPORT, LookitRecord, Study
from lookwise.results.upgrade import UNPACKED

SET_ASIDE = ".withdrawn"
"""Hidden, so that no command that reads the folder finds it."""

_NOT_GIVEN = "coded earlier, and not in this download"


def apply_consent(
    study: Study[LookitRecord], record: LookitRecord, download: Responses, *, delete: bool
) -> tuple[LookitRecord, list[Skip], list[str]]:
    """Bar responses, and move their results. Give the record, and what to tell of it.

    It acts at once, so that a withdrawal holds even if the run then fails or is stopped.
    """
    folder, aside = study.folder, study.folder / SET_ASIDE
    stored = responses_in(folder) | responses_in(aside)
    reasons = _reasons(record, download, stored, folder)
    for uuid in reasons.keys() & download.by_uuid.keys():
        download.by_uuid[uuid].barred = reasons[uuid]
    withdrawn = {uuid for uuid, why in reasons.items() if why == WITHDRAWN}
    without_consent = {uuid for uuid, why in reasons.items() if why in (NO_CONSENT, GONE)}
    record = record.but(
        withdrawn=sorted(withdrawn),
        without_consent=sorted(without_consent),
        downloaded_at=max(record.downloaded_at, download.downloaded_at),
    )
    leaving = responses_in(folder) & reasons.keys()
    if leaving:
        for name in {*study.tables, REPORT} - set(study.others_files()):
            (folder / name).unlink(missing_ok=True)
    study.write_record(record.but(fingerprint="") if leaving else record)
    for uuid in leaving:
        _move(uuid, folder, aside / uuid)
    for uuid in responses_in(aside) - reasons.keys():
        _move(uuid, aside / uuid, folder)
        shutil.rmtree(aside / uuid)
    done = dict.fromkeys(responses_in(aside), "set aside")
    barred = done.keys() & (withdrawn | without_consent)
    for uuid in barred if delete else ():
        shutil.rmtree(aside / uuid)
        done[uuid] = "deleted"
    if leaving:
        with suppress(InputError):  # the rest of the run stores what is lacking
            tabulate_study(study, record)
    skipped = [
        Skip(uuid, "", f"{why}: earlier results {done[uuid]}" if uuid in done else why)
        for uuid, why in sorted(reasons.items())
    ]
    return record, skipped, [] if delete or not barred else [_warning(barred)]


def _reasons(
    record: LookitRecord, download: Responses, stored: Collection[str], folder: Path
) -> dict[str, str]:
    """Say of each response that may not be used why not. An older download brings none back."""
    is_newest = download.downloaded_at >= record.downloaded_at
    reasons = {}
    for uuid in {*stored, *record.without_consent} - download.by_uuid.keys():
        places = (folder / uuid, folder / SET_ASIDE / uuid / uuid)
        names = [path.name for place in places for path in place.glob("*")]  # these name the study
        is_listed = any(study in name for study in download.whole_studies for name in names)
        is_gone = uuid in record.without_consent or (is_newest and is_listed)
        reasons[uuid] = GONE if is_gone else _NOT_GIVEN
    reasons |= {} if is_newest else dict.fromkeys(record.without_consent, GONE)
    reasons |= {uuid: one.barred for uuid, one in download.by_uuid.items() if one.barred}
    return reasons | dict.fromkeys(record.withdrawn, WITHDRAWN)


def _move(uuid: str, source: Path, target: Path) -> None:
    for part in (Path(uuid), Path(UNPACKED, uuid)):
        if (source / part).exists():
            (target / part).parent.mkdir(parents=True, exist_ok=True)
            shutil.rmtree(target / part, ignore_errors=True)
            (source / part).rename(target / part)


def _warning(responses: Collection[str]) -> str:
    return (
        f"Earlier results of responses without consent ({listed(sorted(responses))}) are set "
        f"aside in {SET_ASIDE}. --delete-withdrawn deletes them."
    )
