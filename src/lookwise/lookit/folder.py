"""A Lookit result folder: where things go, what an earlier run left, and withdrawals."""

import re
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from lookwise.errors import UsageError
from lookwise.formats.finding import LOOKIT_RUN, LOOKIT_TABLES
from lookwise.formats.recording import facts_of_run
from lookwise.formats.tables import read_table
from lookwise.lookit.download import Member
from lookwise.lookit.names import UUID, VideoName
from lookwise.report.page import REPORT
from lookwise.results.files import write_json, write_table
from lookwise.results.recordings import Recording
from lookwise.results.records import LOOKIT_STUDY, read_record

UNPACKED = "unpacked-videos"
SET_ASIDE = ".withdrawn"
"""Hidden, so that no command that reads the folder finds it."""


class ResultFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.run_file = path, path / LOOKIT_RUN
        self._run: dict[str, Any] = {}
        if self.run_file.is_file():
            remedy = "Restore it, since it records who has withdrawn"
            self._run = read_record(self.run_file, LOOKIT_STUDY, remedy)
        for name in () if self._run else (*LOOKIT_TABLES, UNPACKED, *self.responses()):
            if (path / name).exists():
                cause = f"{path / name} is not from an earlier lookit, and could be replaced"
                raise UsageError(f"{cause}. Give -o another folder.")

    @property
    def withdrawn(self) -> set[str]:
        """A withdrawal holds even if an older download is given later."""
        return set(self._run.get("withdrawn", []))

    def record(self, **facts: Any) -> None:
        self._run |= facts
        write_json(self._run, self.run_file)

    def responses(self) -> set[str]:
        """Give the responses that have results here."""
        return {path.name for path in self.path.glob("*") if re.fullmatch(UUID, path.name)}

    def earlier_videos(self, response: str) -> Iterator[tuple[VideoName, Path]]:
        """Yield the videos that were coded here before, wherever they then were."""
        for run in sorted((self.path / response).glob("*.run.json")):
            video, name = facts_of_run(run).video, VideoName.parse(run.name[: -len(".run.json")])
            if video is not None and name is not None:
                yield name, video

    def recording(self, video: VideoName, member: Member) -> Recording:
        """Give the place of a video's results, and unpack it if it is in a zip."""
        place = self.path / UNPACKED / video.response / (video.stem + member.suffix)
        return Recording(member.on_disk(place), recording_name(video), self.path)

    def withdraw(self, responses: Collection[str], *, delete: bool) -> dict[str, str]:
        """Set aside or delete all that came from these responses, and say which was done."""
        if set(responses) - self.withdrawn:
            self._drop_rows(responses)
        self.record(command="lookit", withdrawn=sorted(responses))
        done = {}
        for response in filter(re.compile(UUID).fullmatch, responses):
            aside = self.path / SET_ASIDE / response
            for part in (Path(response), Path(UNPACKED, response)):
                if (self.path / part).exists():
                    (aside / part).parent.mkdir(parents=True, exist_ok=True)
                    shutil.rmtree(aside / part, ignore_errors=True)
                    (self.path / part).rename(aside / part)
            if aside.exists():
                if delete:
                    shutil.rmtree(aside)
                done[response] = "deleted" if delete else "set aside"
        return done

    def _drop_rows(self, responses: Collection[str]) -> None:
        """Take responses out of the earlier tables, and remove what was built on those."""
        for path in (self.path / name for name in (*LOOKIT_TABLES, REPORT)):
            if path.name in ("trials.csv", "responses.csv") and path.is_file():
                table = read_table(path, [["response"]])
                kept = table.where(~table.text("response").isin(responses))
                cells = {title: kept.text(name) for name, title in table.titles.items()}
                write_table(pd.DataFrame(cells), path)
            else:
                path.unlink(missing_ok=True)


def recording_name(video: VideoName) -> str:
    """The stem stays the video's, so that `agree` pairs it with a human's codes."""
    return f"{video.response}/{video.stem}"
