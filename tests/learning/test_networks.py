"""The Lookit paper's networks. They need the `train` extra."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from lookwise.errors import InputError
from lookwise.screen.learning.crop_network import as_input, find_regions
from lookwise.screen.run import code_screen
from lookwise.training.screen.crops import Pile, cached_crops
from lookwise.training.screen.protocols import splits_of
from lookwise.training.screen.settings import FAMILIES, NetworkSettings
from lookwise.training.screen.videos import CodedVideos, load_videos

SMALL = NetworkSettings("resnet", "eyes", size=32, stride=6, batch_size=4, epochs=2, device="cpu")


@pytest.fixture
def torch():
    pytest.importorskip("torchvision", reason="needs the train extra")
    return pytest.importorskip("torch")


@pytest.fixture
def videos(lab, results):
    return load_videos(CodedVideos(lab / "videos", lab / "codes"), results).videos


def test_eye_crops_lie_on_the_eyes_and_the_last_is_carried_forward(videos, truth):
    rows = videos[0].rows.copy()
    rows[[0, 5, 6]] = -1
    regions = find_regions(videos[0].clip.seen, rows, "eyes")
    assert np.median(np.hypot(*(regions[:, :2] - truth[["eye_x", "eye_y"]].to_numpy()).T)) < 8
    assert (regions[[0, 5, 6]] == regions[[1, 4, 4]]).all()


def test_crops_are_cut_once(videos):
    first = cached_crops(videos[0], SMALL)
    written = first.file.stat().st_mtime_ns
    assert cached_crops(videos[0], replace(SMALL, epochs=5)).file.stat().st_mtime_ns == written
    assert cached_crops(videos[0], replace(SMALL, crop="face")).file != first.file


def test_each_protocol_keeps_its_test_frames_apart(videos):
    crops = [cached_crops(video, replace(SMALL, stride=1)) for video in videos]

    def frames(parts):
        return {(part.video.name, frame) for part in parts for frame in part.frames}

    for protocol in ("random", "time", "unseen", "start"):
        splits = list(splits_of(protocol, crops, [40], 5, 0))
        assert len(splits) == 3
        for split in splits:
            taught, tests = frames(split.training + split.validation), dict(split.tests)
            assert not taught & frames(test for _, test in split.tests)
            assert (max(taught) < min(frames([tests[protocol]]))) == (protocol != "random") or (
                tests[protocol].video.name not in dict(taught)
            )
        sizes = {"random": 51, "time": 51, "unseen": 102, "start": 24}
        assert len(frames(split.training)) == sizes[protocol]


@pytest.mark.parametrize("family", FAMILIES)
def test_opencv_runs_each_family_as_pytorch_does(torch, family):
    from lookwise.training.screen.architectures import build_network, export_network

    settings = NetworkSettings(family, size=64 if family == "alexnet" else 32)
    torch.manual_seed(0)
    network = build_network(settings).eval()
    crops = np.random.default_rng(0).integers(
        0, 256, (2, settings.size, settings.size, 3), np.uint8
    )
    expected = network(torch.from_numpy(as_input(crops))).softmax(dim=1).detach().numpy()
    assert export_network(network, settings).chances(crops, False) == pytest.approx(
        expected, abs=1e-4
    )


def test_starting_weights_give_torchvisions_features_at_a_small_size(torch, tmp_path):
    from torchvision.models import alexnet

    from lookwise.training.screen.architectures import build_network

    original, picture = alexnet().eval(), torch.randn(1, 3, 96, 96)
    torch.save(original.state_dict(), tmp_path / "weights.pth")
    ours = build_network(NetworkSettings(weights=tmp_path / "weights.pth", size=96)).eval()
    del original.classifier[-1], ours.classifier[-1]
    assert torch.allclose(ours(picture), original(picture), atol=1e-5)
    with pytest.raises(InputError, match="torchvision's resnet18"):
        build_network(NetworkSettings("resnet", weights=tmp_path / "weights.pth"))
    (tmp_path / "weights.pth").write_text("<html>", encoding="utf-8")
    with pytest.raises(InputError, match="not a file of weights"):
        build_network(NetworkSettings("resnet", weights=tmp_path / "weights.pth"))


def test_an_interrupted_run_resumes_to_the_same_network(torch, videos, tmp_path, monkeypatch):
    from lookwise.training.screen import fitting

    settings = replace(SMALL, network="squeezenet", size=48)  # it has dropout
    crops = [cached_crops(video, settings) for video in videos]
    run, shares = fitting.Run(settings, 0, Pile(crops[:1]), Pile(crops[1:2])), []
    monkeypatch.setattr(fitting, "LEAST_VALIDATION", 1)
    whole = fitting.fit_network(run, tmp_path, lambda share: None).state_dict()

    def interrupt(share):
        shares.append(share)
        if len(shares) == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        fitting.fit_network(run, tmp_path, interrupt)
    resumed = fitting.fit_network(run, tmp_path, interrupt).state_dict()
    assert shares[5] == pytest.approx(4 / 6)
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)
    assert not list(tmp_path.glob("*.checkpoint"))


@pytest.mark.usefixtures("torch")
def test_a_network_from_mirrored_video_codes_both_kinds_on_the_right_side(
    cli, lab, tmp_path, truth
):
    model, out = tmp_path / "network.npz", tmp_path / "mirror"
    options = (
        "--network",
        "resnet",
        "--size",
        32,
        "--epochs",
        10,
        "--batch-size",
        16,
        "--mirrored",
    )
    labels = ("--labels", lab / "codes/a.looks.csv", "--cache", out)
    assert cli("train", "screen", lab / "mirror", "-o", model, *labels, *options).exit_code == 0
    for folder, mirrored in (("mirror", True), ("videos", False)):
        batch = code_screen(
            lab / folder / "a.mp4", tmp_path / folder, model=model, mirrored=mirrored
        )
        assert (batch.results[0].frames["look"] == truth["look"]).mean() > 0.8


@pytest.mark.usefixtures("torch")
@pytest.mark.parametrize("command", ["train", "evaluate"])
def test_no_picture_of_a_participant_stays_unless_a_cache_is_named(cli, lab, tmp_path, command):
    out = ("m.npz",) if command == "train" else ("scores", "--protocol", "time")
    words = (command, "screen", lab / "videos/a.mp4", "--labels", lab / "codes/a.looks.csv")
    words += ("--network", "squeezenet", "--size", 32, "--stride", 3, "--epochs", 1)
    for cache in ((), ("--cache", tmp_path / "kept")):
        assert cli(*words, *cache, "-o", tmp_path / out[0], *out[1:]).exit_code == 0
        assert bool(list(tmp_path.rglob("crops/*"))) == bool(cache)


@pytest.mark.usefixtures("torch")
def test_all_protocols_give_their_rows_and_figures(cli, lab, results, tmp_path):
    inputs = (lab / "videos/a.mp4", lab / "videos/b.mp4", "--labels", lab / "codes")
    small = ("--size", 32, "--stride", 3, "--epochs", 1, "--percent", 40, "--cache", results)
    result = cli("evaluate", "screen", *inputs, "-o", tmp_path, "--network", "squeezenet", *small)
    table = pd.read_csv(tmp_path / "accuracy.csv", index_col="method")
    assert result.exit_code == 0
    own = table.loc["squeezenet1_0, face, from scratch"]
    assert list(own["protocol"]) == ["random", "time", "seen", "unseen", "start"]
    assert len(list(tmp_path.glob("*.png"))) == 4
