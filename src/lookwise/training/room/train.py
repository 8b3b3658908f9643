"""`lookwise train room`: a gaze network from labelled keypoints, new or fine-tuned."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import get_args

import numpy as np
from numpy.random import Generator

from lookwise.codes.arrays import Floats
from lookwise.errors import InputError, UsageError
from lookwise.parallel.batch import Progress, steps_of
from lookwise.room.model_files import load_network, save_network
from lookwise.room.networks import Architecture, Network
from lookwise.training.room import augment, heads
from lookwise.training.room.augment import Examples
from lookwise.training.room.labels import Labels, split_by_group
from lookwise.training.room.photos import PhotoOptions, load_labels

_LEAST_ROWS = 20
_LARGE_SET = 2000  # from here on, a set is trained like GazeFollow rather than like one site


@dataclass(frozen=True)
class Settings:
    """How to train. What is None follows the paper, or for `body` our own recipe."""

    architecture: Architecture = "net"
    start: Network | None = None
    """A network to fine-tune. Its architecture then counts."""
    seed: int = 0
    learning_rate: float | None = None
    batch_size: int | None = None
    epochs: int | None = None


@dataclass(frozen=True)
class Trained:
    network: Network
    path: Path
    validation_error_deg: float
    error_before_deg: float | None
    """The starting model's error on the same rows, when fine-tuning."""


def train_room(
    labels: str | Path,
    out: str | Path,
    *,
    network: Architecture | None = None,
    start: str | Path | None = None,
    group: str | None = None,
    source: str | None = None,
    seed: int = 0,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    epochs: int | None = None,
    photos: PhotoOptions | None = None,
    progress: Progress | None = None,
) -> Trained:
    """Train a gaze network and write it to `out`, for `code_room(model=out)`.

    Parameters
    ----------
    network
        `net` (the paper's, and the default), `net0`, `relu` or `body`.
    start
        Fine-tune this model instead: `default`, `paper` or a file.
    group
        The field whose rows stay together when validation rows are set aside.
    source
        The tool that gave the keypoints, where the labels do not tell it.
    """
    out = Path(out)
    if out.suffix != ".npz":
        raise UsageError(f"{out}: a model file's name must end in .npz.")
    if start is not None and network is not None:
        raise UsageError("A fine-tuned model keeps its own network: give --from or --network.")
    if network is not None and network not in get_args(Architecture):
        raise UsageError(f"No network {network}. Give {', '.join(get_args(Architecture))}.")
    require_torch()
    before = None if start is None else load_network(start)
    settings = Settings(network or "net", before, seed, learning_rate, batch_size, epochs)
    data = load_labels(labels, photos, progress)
    data = replace(data, source=source or data.source)
    training, validation = hold_out(data, group, seed)
    trained = train_network(training, validation, settings, steps_of(progress, "training"))
    save_network(trained, out)
    error_before = None if before is None else mean_error(before, validation)
    return Trained(trained, out, mean_error(trained, validation), error_before)


def hold_out(data: Labels, group: str | None, seed: int) -> tuple[Labels, Labels]:
    """Set aside whole groups for validation: a tenth of a large set, a fifth of a small one."""
    data = data[data.trainable]
    group = group or data.usual_group()
    groups = data.groups(group)
    if len(data) < _LEAST_ROWS:
        cause = f"only {len(data)} rows have two head points and a direction"
        raise InputError(data.path, cause, f"Label at least {_LEAST_ROWS}, and better hundreds")
    if len(np.unique(groups)) < 2:
        remedy = "Name another field to split by with --group"
        raise InputError(data.path, f"all rows have the same `{group}`", remedy)
    share = 0.1 if len(data) >= _LARGE_SET else 0.2
    training, validation = split_by_group(groups, (1 - share, share), np.random.default_rng(seed))
    return data[training], data[validation]


def train_network(
    training: Labels,
    validation: Labels,
    settings: Settings,
    advance: Callable[[float], None] = lambda share: None,
    extra: Callable[[Generator], Examples] | None = None,
) -> Network:
    """Train, and calibrate the cone on `validation`. `extra` draws more examples for each epoch."""
    from lookwise.training.room import fitting, modules

    random, start = np.random.default_rng(settings.seed), settings.start
    architecture = settings.architecture if start is None else start.architecture
    large = len(training) + len(validation) >= _LARGE_SET
    if architecture == "body":
        draw = _varied(training.examples, random, extra, large=large)
        schedule = fitting.Schedule(3e-3, 256, 120, None, weight_decay=0.3)
        if start is not None or not large:
            schedule = fitting.Schedule(1e-3 if start is None else 3e-4, 64, 200, 40)
    else:
        draw = _balanced(training.examples, random) if large else lambda: training.examples
        schedule = fitting.Schedule(5e-3, 1024, 2000, 200)
        if start is not None or not large:
            schedule = fitting.Schedule(1e-4 if start is None else 1e-5, 64, 2000, 100)
    for name in ("learning_rate", "batch_size", "epochs"):
        if (value := getattr(settings, name)) is not None:
            if not 0 < value < np.inf:
                raise UsageError(f"The {name.replace('_', ' ')} must be above 0.")
            schedule = replace(schedule, **{name: value})
    with fitting.seeded(settings.seed):
        if start is None:
            module = modules.new_module(architecture, training.keypoints)
        else:
            module = modules.module_of(start)
        epoch = fitting.fit(module, draw, validation.examples, schedule, advance)
    symmetric = architecture == "body" and large
    network = Network(architecture, module.weights(), training.source, symmetric=symmetric)
    facts = asdict(schedule) | {
        "labels": training.path.name,
        "training_rows": len(training),
        "validation_rows": len(validation),
        "validation_error_deg": round(mean_error(network, validation), 2),
        "fine_tuned": start is not None,
        "epoch_kept": epoch,
        "seed": settings.seed,
    }
    outputs = network.outputs(validation.keypoints)
    return fitting.calibrated(replace(network, training=facts), outputs, validation.truth)


def mean_error(network: Network, labels: Labels) -> float:
    return float(np.nanmean(network.predict(labels.keypoints).errors_deg(labels.truth)))


def require_torch() -> None:
    if find_spec("torch") is None:
        raise UsageError("Training needs PyTorch. Install lookwise with its `train` extra.")


def _balanced(examples: Examples, random: Generator) -> Callable[[], Examples]:
    balanced = augment.balance_quadrants(examples, random)
    return lambda: balanced


def _varied(
    examples: Examples,
    random: Generator,
    extra: Callable[[Generator], Examples] | None,
    *,
    large: bool,
) -> Callable[[], Examples]:
    if not large:
        # A site's set keeps its sides and its detector's habits: they are what there is to learn.
        return lambda: (augment.as_other_people(examples[0], random), examples[1])
    filled = heads.with_hidden_points(examples[0], heads.fit_heads(examples[0], random))

    def draw() -> tuple[Floats, Floats]:
        parts = [(filled, examples[1]), *([extra(random)] if extra else [])]
        keypoints, truth = augment.reposed(augment.join(*parts), random)
        return augment.as_detected(augment.shake(keypoints, random), random), truth

    return draw
