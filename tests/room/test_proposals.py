"""`lookwise regions`."""

from importlib.util import find_spec

import cv2
import numpy as np
import pytest
from room.bodies import only

from lookwise import UsageError, code_room, propose_regions
from lookwise.media.overlay import write_video
from lookwise.room.proposals import Thing, lasting_things


def thing(name, left, score=0.9):
    return Thing(name, np.array([left, 0, left + 50, 40.0]), score)


def test_what_stays_in_place_is_kept_once_and_twins_are_numbered():
    steady = [thing("table", 200), thing("table", 0), thing("television", 100)]
    doubled = [*steady, thing("laptop", 102, 0.7), thing("cup", 300), thing("cup", 302)]
    kept = lasting_things([doubled, steady[:2], [*steady, thing("cup", 400)]])
    assert [(one.name, one.box[0] // 10) for one in kept] == [
        *(("table 1", 0), ("table 2", 20), ("television", 10))
    ]


def test_regions_that_exist_are_never_replaced(tmp_path):
    (tmp_path / "ward.json").write_text("drawn")
    with pytest.raises(UsageError, match="exists"):
        propose_regions(tmp_path / "ward.mp4", tmp_path / "ward.json")


@pytest.mark.skipif(not find_spec("transformers"), reason="needs the regions extra")
def test_a_model_in_a_folder_gives_regions_that_room_takes(cli, tmp_path):
    import torch
    import transformers

    backbone = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8], depths=[1])
    sizes = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "num_queries": 3}
    labels = {0: "person", 1: "tv"}
    config = transformers.DetrConfig(backbone_config=backbone, id2label=labels, **sizes)
    network = transformers.DetrForObjectDetection(config)
    # It sees a television in the middle half of any picture.
    for layer in (network.class_labels_classifier, network.bbox_predictor.layers[-1]):
        torch.nn.init.zeros_(layer.weight)
        torch.nn.init.zeros_(layer.bias)
    network.class_labels_classifier.bias.data[1] = 9
    network.save_pretrained(tmp_path / "detr")
    size = {"shortest_edge": 32, "longest_edge": 64}
    transformers.DetrImageProcessor(size=size).save_pretrained(tmp_path / "detr")

    blank, folder = np.full((64, 96, 3), 128, np.uint8), tmp_path / "videos"
    video = write_video([(n * 100.0, blank) for n in range(9)], folder / "ward.mp4")
    run = cli("regions", video, "-o", folder / "ward.json", "--model", tmp_path / "detr")
    assert run.exit_code == 0 and "found: television" in run.output
    assert "[24.0,16.0],[72.0,48.0]" in "".join((folder / "ward.json").read_text().split())
    assert cv2.imread(str(folder / "ward.regions.png")).std() > 0
    result = only(code_room(folder, tmp_path / "out", regions=folder / "ward.json"))
    assert result.recording.result.run().regions == ["television"]
    (tmp_path / "detr" / "model.safetensors").write_bytes(b"cut short")
    run = cli("regions", video, "-o", tmp_path / "again.json", "--model", tmp_path / "detr")
    assert run.exit_code == 1 and "cannot be loaded" in run.output
