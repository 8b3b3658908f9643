"""`lookwise train` and `lookwise evaluate`: the papers' experiments, on the user's own data."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lookwise.cli import common

commands = typer.Typer()
train = typer.Typer(no_args_is_help=True, help="Train or fine-tune a model on your own labels.")
evaluate = typer.Typer(no_args_is_help=True, help="Score models, with the papers' tables.")
commands.add_typer(train, name="train")
commands.add_typer(evaluate, name="evaluate")

_PHOTOS = "Labelled photos"
LabelsArgument = Annotated[
    Path,
    typer.Argument(help="Labelled keypoints or photos (.jsonl), or GazeFollow's .txt or .mat."),
]
GroupOption = Annotated[
    str | None, typer.Option(help="The field whose rows stay together in a split, such as person.")
]
SeedOption = Annotated[int, typer.Option(min=0, help="Decides the splits and the first weights.")]
EpochsOption = Annotated[int | None, typer.Option(min=1, help="The most passes over the labels.")]
ImagesOption = Annotated[
    Path | None, typer.Option(help="The folder of the photos.", rich_help_panel=_PHOTOS)
]
KeypointsOption = Annotated[
    Path | None,
    typer.Option(help="OpenPose's files, in place of our pose network.", rich_help_panel=_PHOTOS),
]
CacheOption = Annotated[
    Path | None,
    typer.Option(help="Keep the keypoints found here, for the next run.", rich_help_panel=_PHOTOS),
]


@train.command("room")
def train_room(
    labels: LabelsArgument,
    out: Annotated[Path, typer.Option("--out", "-o", help="The model file to write (.npz).")],
    network: Annotated[
        str | None, typer.Option(help="net, net0, relu or body.", show_default="net")
    ] = None,
    start: Annotated[
        str | None, typer.Option("--from", help="Fine-tune default, paper or a model file.")
    ] = None,
    group: GroupOption = None,
    source: Annotated[
        str | None, typer.Option(help="The tool that gave the keypoints, such as mmpose.")
    ] = None,
    seed: SeedOption = 0,
    learning_rate: Annotated[float | None, typer.Option(help="Adam's step size.")] = None,
    batch_size: Annotated[int | None, typer.Option(min=1, help="People in each step.")] = None,
    epochs: EpochsOption = None,
    images: ImagesOption = None,
    keypoints: KeypointsOption = None,
    cache: CacheOption = None,
) -> None:
    """Train a gaze network on labelled keypoints, or fine-tune one for your cameras."""
    from lookwise.training.room import train as training
    from lookwise.training.room.photos import PhotoOptions

    architecture: Any = network
    with common.plain_errors(), common.progress_bar() as progress:
        trained = training.train_room(
            labels,
            out,
            network=architecture,
            start=start,
            group=group,
            source=source,
            seed=seed,
            learning_rate=learning_rate,
            batch_size=batch_size,
            epochs=epochs,
            photos=PhotoOptions(images, keypoints, cache),
            progress=progress,
        )
    rows, before = trained.network.training["validation_rows"], trained.error_before_deg
    change = "" if before is None else f", from {before:.1f}° before"
    typer.echo(
        f"Mean error on {rows} validation rows: {trained.validation_error_deg:.1f}°{change}."
    )
    typer.echo(f"Use it with: lookwise room --model {out}")


@evaluate.command("room")
def evaluate_room(
    labels: LabelsArgument,
    out: common.OutOption,
    model: Annotated[
        list[str] | None,
        typer.Option(help="A model to score. Repeat it.", show_default="geometry, paper, default"),
    ] = None,
    predictions: Annotated[
        list[Path] | None, typer.Option(help="A CSV of another model's gaze_x and gaze_y.")
    ] = None,
    train: Annotated[
        Path | None, typer.Option(help="Labels to train Table 1's networks on first.")
    ] = None,
    camera: Annotated[str | None, typer.Option(help="The field that names the camera.")] = None,
    group: GroupOption = None,
    fine_tune: Annotated[
        str | None, typer.Option(help="Run Table 2 with this model as the pretrained one.")
    ] = None,
    seed: SeedOption = 0,
    epochs: EpochsOption = None,
    images: ImagesOption = None,
    keypoints: KeypointsOption = None,
    cache: CacheOption = None,
    wide_match: Annotated[
        bool,
        typer.Option(
            "--wide-match",
            help="Accept a head within a head's width of the eye, beside the paper's rule.",
            rich_help_panel=_PHOTOS,
        ),
    ] = False,
) -> None:
    """Score gaze models on labelled people: the paper's Tables 1 and 2, and Figures 5 and 6."""
    from lookwise.training.room import evaluate as evaluation
    from lookwise.training.room.photos import PhotoOptions

    with common.plain_errors(), common.progress_bar() as progress:
        result = evaluation.evaluate_room(
            labels,
            out,
            models=model or (),
            predictions=predictions or (),
            train=train,
            camera=camera,
            group=group,
            fine_tune=fine_tune,
            seed=seed,
            epochs=epochs,
            photos=PhotoOptions(images, keypoints, cache, wide_match),
            progress=progress,
        )
    for stem, table in result.tables.items():
        if stem != "predictions":
            text = table.to_string(
                index=False, na_rep="", float_format=lambda x: f"{round(x, 2):g}"
            )
            typer.echo(f"{stem}.csv\n{text}\n")
    typer.echo(f"The tables and figures are in {out}")
