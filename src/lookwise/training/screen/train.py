"""`lookwise train screen`: one model from all of a lab's coded videos."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from lookwise.errors import InputError, UsageError
from lookwise.parallel.batch import Progress, steps_of
from lookwise.screen.coder import LabModel
from lookwise.screen.learning.crop_network import CropNetwork
from lookwise.screen.learning.lab import fit_lab_model
from lookwise.screen.model_files import save_model
from lookwise.screen.run import code_clip
from lookwise.training.screen import experiments
from lookwise.training.screen.crops import Pile, cached_crops, delete_crops
from lookwise.training.screen.experiments import Row
from lookwise.training.screen.protocols import UNSEEN, split_frames
from lookwise.training.screen.settings import NetworkSettings, require_torchvision
from lookwise.training.screen.videos import CodedVideos, Video, folds_of_children, load_videos


@dataclass(frozen=True)
class TrainedScreen:
    model: LabModel | CropNetwork
    accuracy: pd.DataFrame | None
    """On held-out children, beside the default's. None if there is only one child."""
    warnings: list[str]
    failures: list[InputError]
    """The videos that could not be used."""


def train_screen(
    source: CodedVideos,
    out: str | Path,
    *,
    network: NetworkSettings | None = None,
    cache: str | Path | None = None,
    folds: int = 5,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress | None = None,
) -> TrainedScreen:
    """Fit a model for `code_screen`, and write it to the file `out`.

    Parameters
    ----------
    network
        None fits the lab model, on all videos, and scores it by `folds` folds of children. A
        network needs PyTorch, and is scored on one fold, which it is not trained on.
    cache
        The folder for observations, crops and checkpoints: `<out>.cache` unless given. A folder of
        `code_screen`'s results already holds the observations. Crops are deleted at the end,
        unless it is given.
    """
    out = Path(out)
    if out.suffix.lower() != ".npz" or out.is_dir():
        raise UsageError(f"{out}: a model is one file. Give a name that ends in .npz.")
    if network is not None:
        require_torchvision()
    folder = out.with_suffix(".cache") if cache is None else Path(cache)
    loaded = load_videos(source, folder, workers, progress)
    videos = loaded.videos
    model: LabModel | CropNetwork
    if network is None:
        lessons = experiments.lessons_of(videos)
        if not lessons:
            cause = "no coded frame of any video shows the eyes"
            raise InputError(
                videos[0].clip.recording.path, cause, "Give videos with a face in view"
            )
        model = fit_lab_model(list(lessons.values()), source.settings)
        rows = list(experiments.lab_rows(videos, lessons, folds, seed))
    else:
        videos, held_out = next(iter(folds_of_children(videos, folds, seed)), (videos, []))
        model = _train_network(videos, network, seed, folder, progress)
        rows = [_network_row(video, model, network.title) for video in held_out]
    accuracy = experiments.tables_of(rows)[0] if rows else None
    facts: dict[str, object] = {
        "recordings": len(videos),
        "children": len({v.child for v in videos}),
        "seed": seed,
    }
    if network is not None:
        facts |= asdict(network) | {"weights": network.weights and Path(network.weights).name}
    save_model(model, out, source.settings, facts)
    if cache is None:
        delete_crops(folder)
    return TrainedScreen(model, accuracy, loaded.warnings, loaded.failures)


def _train_network(
    videos: Sequence[Video],
    settings: NetworkSettings,
    seed: int,
    folder: Path,
    progress: Progress | None,
) -> CropNetwork:
    from lookwise.training.screen.architectures import export_network
    from lookwise.training.screen.fitting import Run, fit_network

    parts = [split_frames(cached_crops(video, settings), None) for video in videos]
    # Whole children are the test here, so each video's own test frames are trained on.
    training = Pile([crops for first, _, last in parts for crops in (first, last)])
    run = Run(settings, seed, training, Pile([validation for _, validation, _ in parts]))
    network = fit_network(run, folder / "runs", steps_of(progress, settings.title))
    return export_network(network, settings)


def _network_row(video: Video, model: CropNetwork, title: str) -> Row:
    looks = code_clip(video.clip, video.settings, model).frames["look"].to_numpy(str)
    return experiments.row_of(video, title, UNSEEN) | experiments.scored(video, looks)
