"""Tune a gaze network that learned from renders on real faces, with renders beside them.

python -m recipes.screen.tune_gaze START DATA_FOLDER TRAIN_STILLS VALIDATION_STILLS [-o FILE]

Real faces have few labels, so most are inferred: see `real_targets`.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from lookwise.codes.arrays import Array, Bools
from lookwise.vision.faces import gaze_network as net
from lookwise.vision.faces.iris import IRIS_MEASURES
from recipes.screen.crops import load_crops
from recipes.screen.real_crops import STRAY, load_real_crops
from recipes.screen.redirect import lids_of, redirect
from recipes.screen.train_gaze import (
    GazeNetwork,
    augment,
    fit,
    jittered,
    loss_of,
    read_all,
    report,
    targets_of,
)

_RENDERED, _REAL = 72, 56  # of a batch
_RATE, _PAIRED_WEIGHT = 7e-4, 10
# A portrait that reads this near to the usual one is taken to look into the camera. Those who do
# not mostly look lower.
_INTO_CAMERA_YAW_DEG, _INTO_CAMERA_PITCH_DEG = 4.0, (-5.0, 20.0)
# The lids' gap in eye widths, with a quarter of the openness. Between the two, nothing is taught.
_SHUT_BELOW, _OPEN_ABOVE = 0.165, 0.26
# With portraits taken as level, the adults of all four development sets read too high, and infants
# too low. So the labels are shifted by age, and the output as a whole, at the cost of renders.
_AGES_YEARS, _LABEL_SHIFTS_DEG, _OUTPUT_SHIFT_DEG = (1, 6, 25), (7, 4, -4), -6.85
_YAW_GAIN = 1.06  # makes up for learning the reading of a clean photo from a spoiled one
_LEAST_OPEN = 0.55
_REDIRECTED_DEG = (-26.0, 12.0)


def real_targets(faces: dict[str, Array], start: Path) -> tuple[Tensor, Bools]:
    """Give targets as `targets_of` does, NaN where unknown, and which faces look into the camera.

    Yaw is the starting network's on the clean photo, which real checks bear out. Pitch is zero
    for portraits that look into the camera, and the marker's for `head-poses`. The lids are shut
    or open where MediaPipe's iris network and the starting network agree.
    """
    read = {name: values[faces["photo"]] for name, values in read_all(faces, start).items()}
    photo = {name: faces[name][faces["photo"]] for name in ("presence", "roll", "mesh_head_deg")}
    yaw, pitch = read["gaze_deg"].T
    on_face = faces["view"] != STRAY
    clear = on_face & (photo["presence"] > 3) & (read["eyes_seen"] > 0.9)
    lids = faces["irises"][..., IRIS_MEASURES.index("opening")].mean(axis=1) + read["openness"] / 4
    shut, is_open = clear & (lids < _SHUT_BELOW), clear & (lids > _OPEN_ABOVE)
    openness = np.select([shut, is_open], [0, read["openness"].clip(_LEAST_OPEN)], np.nan)

    marker = faces["true_head_pitch_deg"]
    into_camera = is_open & np.isnan(marker) & (np.abs(yaw) < _INTO_CAMERA_YAW_DEG)
    into_camera &= np.abs(photo["mesh_head_deg"][:, 0]) < 35
    head_pitch = photo["mesh_head_deg"][:, 1]
    error = np.polyval(np.polyfit(head_pitch[into_camera], pitch[into_camera], 1), head_pitch)
    lowest, highest = _INTO_CAMERA_PITCH_DEG
    into_camera &= (pitch - error > lowest) & (pitch - error < highest)
    # Other open eyes keep their reading, less the error that portraits show at that head pitch.
    cases = [into_camera, on_face & ~np.isnan(marker), is_open]
    pitch = np.select(cases, [0, marker.clip(-50, 50), pitch - error], np.nan)
    pitch += np.interp(faces["true_age_years"], _AGES_YEARS, _LABEL_SHIFTS_DEG)

    mirror = np.where(faces["photo"] == np.arange(len(yaw)), 1, -1)
    vector = net.to_vector(np.column_stack([_YAW_GAIN * yaw * mirror, pitch]))
    seen = np.select([clear, ~on_face], [1, 0], np.nan)
    fitted = np.select([on_face & (photo["presence"] > 3), ~on_face], [1, 0], np.nan)
    columns = [net.turn(vector, -faces["roll"]), openness, seen, fitted]
    return torch.from_numpy(np.column_stack(columns).astype(np.float32)), into_camera


def tune(
    start: Path, rendered: dict[str, Array], real: dict[str, Array], steps: int
) -> GazeNetwork:
    torch.manual_seed(0)
    targets, into_camera = real_targets(real, start)
    posed, shut = ~np.isnan(real["true_head_pitch_deg"]), (targets[:, 2] == 0).numpy()
    # The faces with the surest labels, and the rare shut ones, are drawn most. So are infants and
    # narrow open eyes.
    often = np.select([shut, into_camera, posed], [14, 5, 4], 1) * (real["split"] == "train")
    hard = (real["true_age_years"] < 3) | (targets[:, 2] <= _LEAST_OPEN + 0.05).numpy() & ~shut
    often = np.where(hard, 3 * often, often)
    often, lids = torch.from_numpy(often).float(), lids_of(real)
    real_crops, crops = torch.from_numpy(real["eyes"]), torch.from_numpy(rendered["eyes"])
    real_geometry, geometry = (torch.from_numpy(net.geometry_of(f)) for f in (real, rendered))
    rendered_targets, into_camera = targets_of(rendered), torch.from_numpy(into_camera)
    is_rendered = (torch.arange(_RENDERED + _REAL) < _RENDERED).float()
    is_open = (targets[:, 2] > 0) & torch.from_numpy(~posed)

    def batch() -> tuple[Tensor, Tensor, Tensor]:
        drawn = _paired(torch.randint(len(crops), (_RENDERED // 2,)), rendered["true_identity"])
        picked = _paired(torch.multinomial(often, _REAL // 2, replacement=True), real["photo"])
        up_deg = torch.empty(_REAL).uniform_(*_REDIRECTED_DEG) * is_open[picked]
        warped, gap_left = redirect(real_crops[picked], lids[picked], up_deg)
        own = targets[picked]
        own[:, 1] += torch.deg2rad(up_deg).sin()
        own[:, 2] = (own[:, 2] * gap_left).clamp(max=1)
        # Drawn as often for their yaw as for their pitch, portraits would pull all yaw to zero.
        own[into_camera[picked], 0] = torch.nan
        return (
            augment(torch.cat([crops[drawn].float(), warped]), is_rendered),
            jittered(torch.cat([geometry[drawn], real_geometry[picked]])),
            torch.cat([rendered_targets[drawn], own]),
        )

    batches = (batch() for _ in range(steps))
    model = fit(GazeNetwork.load(start), batches, steps, _RATE, _paired_loss)
    model.output.bias.data[net.OUTPUTS.index("y")] += np.sin(np.radians(_OUTPUT_SHIFT_DEG))
    return model


def _paired(rows: Tensor, people: Array) -> Tensor:
    """Follow each row with a neighbouring one of the same person."""
    first, last = (np.searchsorted(people, people[rows], side) for side in ("left", "right"))
    others = first + (torch.rand(len(rows)).numpy() * (last - first)).astype(int)
    return torch.stack([rows, torch.from_numpy(others)], 1).flatten()


def _paired_loss(outputs: Tensor, targets: Tensor) -> Tensor:
    """Also ask that two views of a person have the same error, which calibration takes out."""
    readable = (targets[:, 2] > 0.3) & (targets[:, 3] > 0) & ~targets[:, 1].isnan()
    error = outputs[:, 1] - targets[:, 1].nan_to_num()
    apart = (error[::2] - error[1::2]).abs() * (readable[::2] & readable[1::2])
    return loss_of(outputs, targets) + _PAIRED_WEIGHT * apart.mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("start", "data", "train", "validation"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("-o", "--out", type=Path, default=net.WEIGHTS)
    given = parser.parse_args()
    torch.set_flush_denormal(True)
    real = load_real_crops(given.data, given.train)
    tune(given.start, load_crops(given.train), real, given.steps).export(given.out)
    print(report(load_crops(given.validation), given.out))


if __name__ == "__main__":
    main()
