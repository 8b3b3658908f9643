"""`lookwise train screen` and `lookwise evaluate screen`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lookwise.cli import common, reading
from lookwise.cli.screen import LayoutOption, MirroredOption
from lookwise.cli.training import SeedOption
from lookwise.errors import LookwiseError, UsageError

if TYPE_CHECKING:
    import pandas as pd

    from lookwise.training.screen.settings import NetworkSettings


def _paper(help: str, default: str | bool = False) -> Any:
    return typer.Option(help=help, show_default=default, rich_help_panel="The paper's networks")


VideosArgument = Annotated[
    list[Path],
    typer.Argument(metavar="VIDEOS...", help="Files, folders, or the iCatcher+ Lookit set."),
]
LabelsOption = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="CODES", help="Human codes, matched by stem.", show_default="among the videos"
    ),
]
ChildrenOption = Annotated[
    Path | None,
    typer.Option(help="A table of video and child.", show_default="a child for each video"),
]
CacheOption = Annotated[
    Path | None,
    typer.Option(help="The folder for observations and crops, such as one of screen's results."),
]
FoldsOption = Annotated[int, typer.Option(min=2, help="Groups of children, held out in turn.")]
NetworkOption = Annotated[
    str | None, _paper("alexnet, resnet, vgg, squeezenet or densenet. Needs the train extra.")
]
CropOption = Annotated[str | None, _paper("face or eyes.", "face")]
WeightsOption = Annotated[
    Path | None, _paper("A .pth or .safetensors file to start from.", "from scratch")
]
SizeOption = Annotated[int | None, _paper("A crop's side, in pixels.", "224")]
StrideOption = Annotated[int | None, _paper("Use every n-th frame.", "1")]
BatchOption = Annotated[int | None, _paper("Crops in each step.", "32")]
RateOption = Annotated[float | None, _paper("Adam's step size.", "2.87e-4")]
EpochsOption = Annotated[int | None, _paper("Passes over the crops.", "19")]
DeviceOption = Annotated[str | None, _paper("cpu, cuda, cuda:1 or mps.", "a GPU, if any")]


def register(train: typer.Typer, evaluate: typer.Typer) -> None:
    train.command("screen")(train_screen)
    evaluate.command("screen")(evaluate_screen)


def train_screen(
    videos: VideosArgument,
    out: Annotated[Path, typer.Option("--out", "-o", help="The model file to write (.npz).")],
    labels: LabelsOption = None,
    children: ChildrenOption = None,
    layout: LayoutOption = None,
    mirrored: MirroredOption = None,
    cache: CacheOption = None,
    folds: FoldsOption = 5,
    seed: SeedOption = 0,
    workers: common.WorkersOption = None,
    network: NetworkOption = None,
    crop: CropOption = None,
    weights: WeightsOption = None,
    size: SizeOption = None,
    stride: StrideOption = None,
    batch_size: BatchOption = None,
    learning_rate: RateOption = None,
    epochs: EpochsOption = None,
    device: DeviceOption = None,
    format: reading.FromOption = None,
    sides: reading.SidesOption = None,
    names: reading.MapOption = None,
    tiers: reading.TierOption = None,
    uncoded: reading.UncodedOption = None,
) -> None:
    """Fit a model to your lab's coded videos, and score it on held-out children."""
    from lookwise.training.screen import train as training
    from lookwise.training.screen.videos import CodedVideos

    with common.plain_errors(), common.progress_bar() as progress:
        options = reading.read_options(format, None, None, sides, None, names, tiers, None, uncoded)
        trained = training.train_screen(
            CodedVideos(
                videos,
                labels or None,
                children,
                layout.value if layout else "sides",
                mirrored,
                options,
            ),
            out,
            network=_network(
                network, crop, weights, size, stride, batch_size, learning_rate, epochs, device
            ),
            cache=cache,
            folds=folds,
            seed=seed,
            workers=workers,
            progress=progress,
        )
    advice = f"Use it with: lookwise screen --model {out}"
    if trained.accuracy is None:
        advice = f"There is one child, so the model was not tested. {advice}"
    elif (trained.accuracy["accuracy"] <= trained.accuracy["default_accuracy"]).all():
        advice = f"The model is in {out}, but it did no better than the default."
    _report(trained.accuracy, advice, trained.warnings, trained.failures)


def evaluate_screen(
    videos: VideosArgument,
    out: common.OutOption,
    labels: LabelsOption = None,
    children: ChildrenOption = None,
    layout: LayoutOption = None,
    mirrored: MirroredOption = None,
    openface: Annotated[
        list[Path] | None, typer.Option(help="OpenFace's CSV files, to score as a baseline.")
    ] = None,
    cache: CacheOption = None,
    folds: FoldsOption = 5,
    seed: SeedOption = 0,
    workers: common.WorkersOption = None,
    network: NetworkOption = None,
    protocol: Annotated[
        list[str] | None, _paper("random, time, unseen or start. Repeat it.", "all")
    ] = None,
    percent: Annotated[
        list[int] | None, _paper("How much start trains on. Repeat it.", "10, 20, ... 90")
    ] = None,
    crop: CropOption = None,
    weights: WeightsOption = None,
    size: SizeOption = None,
    stride: StrideOption = None,
    batch_size: BatchOption = None,
    learning_rate: RateOption = None,
    epochs: EpochsOption = None,
    device: DeviceOption = None,
    format: reading.FromOption = None,
    sides: reading.SidesOption = None,
    names: reading.MapOption = None,
    tiers: reading.TierOption = None,
    uncoded: reading.UncodedOption = None,
) -> None:
    """Give the accuracy on your coded videos, and run the Lookit paper's experiments."""
    from lookwise.training.screen import evaluate as evaluation
    from lookwise.training.screen.protocols import PERCENTS, PROTOCOLS
    from lookwise.training.screen.videos import CodedVideos

    with common.plain_errors(), common.progress_bar() as progress:
        options = reading.read_options(format, None, None, sides, None, names, tiers, None, uncoded)
        chosen = _network(
            network, crop, weights, size, stride, batch_size, learning_rate, epochs, device
        )
        if chosen is None and (protocol or percent):
            raise UsageError("--protocol and --percent are for a network. Give --network too.")
        result = evaluation.evaluate_screen(
            CodedVideos(
                videos,
                labels or None,
                children,
                layout.value if layout else "sides",
                mirrored,
                options,
            ),
            out,
            networks=[] if chosen is None else [chosen],
            protocols=protocol or PROTOCOLS,
            percents=percent or PERCENTS,
            openface=openface or None,
            cache=cache,
            folds=folds,
            seed=seed,
            workers=workers,
            progress=progress,
        )
    advice = f"The tables and figures are in {out}"
    _report(result.accuracy, advice, result.warnings, result.failures)


def _network(*values: Any) -> "NetworkSettings | None":
    """Gather the options that were given, in the order of `NetworkSettings`."""
    from lookwise.training.screen.settings import NetworkSettings

    pairs = zip(NetworkSettings.__match_args__, values, strict=True)
    given = {name: value for name, value in pairs if value is not None}
    if given and "network" not in given:
        raise UsageError(f"--{min(given).replace('_', '-')} is for a network. Give --network too.")
    return NetworkSettings(**given) if given else None


def _report(
    accuracy: "pd.DataFrame | None",
    advice: str,
    warnings: Sequence[str],
    failures: Sequence[LookwiseError],
) -> None:
    for warning in warnings:
        typer.echo(f"warning: {warning}", err=True)
    if accuracy is not None:
        shown = accuracy.assign(percent=accuracy["percent"].astype("string").fillna(""))
        typer.echo(shown.to_string(index=False, na_rep="", float_format="{:.3f}".format))
    typer.echo(advice)
    common.finish(0, failures, Path())
