"""`lookwise evaluate room`: the paper's tables and figures, for any models and labels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from lookwise.errors import UsageError
from lookwise.parallel.batch import Progress, steps_of
from lookwise.results.files import write_table
from lookwise.room.gaze import GazeModel
from lookwise.room.model_files import load_model, load_network, save_network
from lookwise.room.networks import Architecture
from lookwise.room.sight import estimate_gaze
from lookwise.training.room import figures, scores
from lookwise.training.room.cameras import compare_cameras
from lookwise.training.room.labels import Labels
from lookwise.training.room.photos import PhotoOptions, load_labels
from lookwise.training.room.scores import Scored
from lookwise.training.room.train import (
    Settings,
    hold_out,
    require_torch,
    train_network,
)

_USUAL_MODELS = ("geometry", "paper", "default")
_ABLATIONS: tuple[Architecture, ...] = ("net0", "relu", "net")


@dataclass(frozen=True)
class Evaluation:
    tables: dict[str, pd.DataFrame]
    """By file stem: `summary`, `table1`, `head_points`, `predictions` and perhaps `table2`."""
    figures: list[Path]


def evaluate_room(
    labels: str | Path,
    out: str | Path,
    *,
    models: Sequence[str | Path] = (),
    predictions: Sequence[str | Path] = (),
    train: str | Path | None = None,
    camera: str | None = None,
    group: str | None = None,
    fine_tune: str | Path | None = None,
    seed: int = 0,
    epochs: int | None = None,
    photos: PhotoOptions | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Score models on labelled people, and write the tables and figures to the folder `out`.

    Parameters
    ----------
    models
        Names or files. By default `geometry`, `paper` and `default`.
    predictions
        CSV files of other models' directions for the same labels.
    train
        Labels on which to train Net0, the variant with plain units and Net first, as for Table 1.
    camera
        The field that names each row's camera. The summary then has a row for each.
    group
        The field whose rows stay together in every split.
    fine_tune
        Run Table 2's protocol on `labels`, with this as the pretrained model.
    """
    out = Path(out)
    if fine_tune is not None and not (camera and group):
        raise UsageError("Table 2 needs --camera and --group, such as camera and person.")
    if train is not None or fine_tune is not None:
        require_torch()
    start = None if fine_tune is None else load_network(fine_tune)
    chosen = list(models or _USUAL_MODELS)
    names = _names([*chosen, *predictions], _ABLATIONS if train else ())
    loaded = {name: load_model(model) for name, model in zip(names, chosen, strict=False)}
    data = load_labels(labels, photos, progress)
    outside = {
        name: scores.read_predictions(Path(file), data)
        for name, file in zip(names[len(chosen) :], predictions, strict=True)
    }
    on_training: dict[str, Scored] = {}
    if train is not None:
        training, validation = hold_out(load_labels(train, photos, progress), group, seed)
        advance = steps_of(progress, "Table 1", len(_ABLATIONS))
        for name in _ABLATIONS:
            settings = Settings(name, seed=seed, epochs=epochs)
            loaded[name] = network = train_network(training, validation, settings, advance)
            save_network(network, out / f"{name}.npz")
            on_training[name] = _score(network, training)
    scored = {name: _score(model, data) for name, model in loaded.items()} | outside
    tables = {
        "summary": scores.summary_table(scored, data, camera),
        "table1": scores.table_1(scored, data),
        "head_points": scores.by_head_points(scored, data),
        "predictions": _predictions(scored),
    }
    if start is not None and camera and group:
        tables["table2"] = compare_cameras(
            data, start, camera=camera, group=group, seed=seed, epochs=epochs, progress=progress
        )
    for stem, table in tables.items():
        write_table(table.round(4), out / f"{stem}.csv")
    return Evaluation(tables, _draw(scored, on_training, out))


def _score(model: GazeModel, labels: Labels) -> Scored:
    return Scored(estimate_gaze(model, labels.keypoints, labels.face), labels)


def _names(files: Iterable[str | Path], taken: Sequence[str]) -> list[str]:
    """Name models after their files, with a number where two would be alike."""
    names = list(taken)
    for file in files:
        stem = Path(file).stem
        names.append(f"{stem}-{len(names) - len(taken) + 1}" if stem in names else stem)
    return names[len(taken) :]


def _predictions(scored: Mapping[str, Scored]) -> pd.DataFrame:
    return pd.concat(
        pd.DataFrame(
            {
                "model": name,
                "row": np.arange(len(score.labels)),
                "gaze_x": score.gaze.direction[:, 0],
                "gaze_y": score.gaze.direction[:, 1],
                "cone90_deg": score.gaze.cone90_deg,
                "error_deg": score.errors_deg,
            }
        )
        for name, score in scored.items()
    ).reset_index(drop=True)


def _draw(scored: Mapping[str, Scored], on_training: Mapping[str, Scored], out: Path) -> list[Path]:
    ranked = {name: score for name, score in scored.items() if score.ranked.any()}
    drawn = []
    for name, score in ranked.items():
        sets = {"train": on_training[name]} if name in on_training else {}
        drawn.append(
            figures.draw_figure_5(name, sets | {"test": score}, out / f"figure5-{name}.png")
        )
    return [*drawn, figures.draw_figure_6(ranked, out / "figure6.png")] if ranked else []
