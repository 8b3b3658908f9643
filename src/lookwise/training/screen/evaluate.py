"""`lookwise evaluate screen`: a lab's own accuracy table, and the Lookit paper's experiments."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from lookwise.errors import InputError, UsageError
from lookwise.formats.model import ReadOptions
from lookwise.parallel.batch import Progress, steps_of
from lookwise.results.files import write_table
from lookwise.results.recordings import Inputs
from lookwise.screen.label_files import match_labels
from lookwise.training.screen import experiments
from lookwise.training.screen.crops import cached_crops, delete_crops
from lookwise.training.screen.experiments import Row
from lookwise.training.screen.figures import draw_figures
from lookwise.training.screen.protocols import PERCENTS, PROTOCOLS, splits_of
from lookwise.training.screen.settings import NetworkSettings, require_torchvision
from lookwise.training.screen.videos import CodedVideos, Video, load_videos


@dataclass(frozen=True)
class ScreenEvaluation:
    accuracy: pd.DataFrame
    """The table of `accuracy.csv`: one row for each method and protocol."""
    videos: pd.DataFrame
    """The table of `videos.csv`: the same for each video."""
    figures: list[Path]
    warnings: list[str]
    failures: list[InputError]


def evaluate_screen(
    source: CodedVideos,
    out: str | Path,
    *,
    networks: Sequence[NetworkSettings] = (),
    protocols: Sequence[str] = PROTOCOLS,
    percents: Sequence[int] = PERCENTS,
    openface: Inputs | None = None,
    cache: str | Path | None = None,
    folds: int = 5,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress | None = None,
) -> ScreenEvaluation:
    """Score the default, a few labels and the lab model, and write tables and figures into `out`.

    Parameters
    ----------
    networks
        The paper's networks, to train and test under each of `protocols`. They need PyTorch.
    protocols
        `random` and `time` split each video 85/5/10. `unseen` tests on held-out children, in
        `folds` folds. `start` trains on each of `percents` of a video, and tests on the rest.
    openface
        OpenFace's CSV files, or folders of them, matched to the videos by stem.
    cache
        The folder for observations, crops and finished runs: `cache` in `out` unless given.
        Crops are deleted at the end, unless it is given.
    """
    if unknown := set(protocols) - set(PROTOCOLS):
        raise UsageError(f"No protocol {min(unknown)}. Give {', '.join(PROTOCOLS)}.")
    if not all(0 < percent < 100 for percent in percents):
        raise UsageError("Each --percent must be from 1 to 99.")
    if networks:
        require_torchvision()
    out = Path(out)
    folder = out / "cache" if cache is None else Path(cache)
    loaded = load_videos(source, folder, workers, progress)
    videos, warnings, failures = loaded.videos, list(loaded.warnings), list(loaded.failures)
    if len({video.child for video in videos}) == 1:
        warnings.append("There is one child, so nothing is tested on held-out children.")
    rows = [
        *experiments.default_rows(videos),
        *experiments.labelled_rows(videos, seed),
        *experiments.lab_rows(videos, experiments.lessons_of(videos), folds, seed),
    ]
    if openface is not None:
        recordings = [video.clip.recording for video in videos]
        files = match_labels(openface, recordings, ReadOptions("openface"))
        for video in (video for video in videos if video.name in files):
            try:
                rows.append(experiments.openface_row(video, files[video.name]))
            except InputError as error:
                failures.append(error)
    for network in networks:
        rows += _network_rows(videos, network, protocols, percents, folds, seed, progress)
    accuracy, each = experiments.tables_of(rows)
    write_table(accuracy, out / "accuracy.csv")
    write_table(each, out / "videos.csv")
    if cache is None:
        delete_crops(folder)
    return ScreenEvaluation(accuracy, each, draw_figures(each, out), warnings, failures)


def _network_rows(
    videos: Sequence[Video],
    network: NetworkSettings,
    protocols: Sequence[str],
    percents: Sequence[int],
    folds: int,
    seed: int,
    progress: Progress | None,
) -> Iterator[Row]:
    crops = [cached_crops(video, network) for video in videos]
    splits = [
        s for protocol in protocols for s in splits_of(protocol, crops, percents, folds, seed)
    ]
    advance = steps_of(progress, network.title, len(splits))
    for split in splits:
        for protocol, test, chances in experiments.network_chances(split, network, seed, advance):
            row = experiments.row_of(test.video, network.title, protocol, split.percent)
            yield row | test.score(chances)
