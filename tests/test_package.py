"""The package as users get it."""

import doctest
import graphlib
import importlib.util
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import lookwise

ROOT = Path(__file__).parents[1]
NETWORKS = Path(lookwise.__file__).parent / "vision" / "pretrained"
OFFLINE_DEMO = """
import sys
def refuse(event, details):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        raise SystemExit(f"{event} {details}")
sys.addaudithook(refuse)
sys.path.insert(0, "site")
import lookwise.cli
assert "site" in lookwise.cli.__file__
lookwise.cli.app(["demo"], standalone_mode=False)
assert "torch" not in sys.modules
"""


def python(*words, **options):
    return subprocess.run([sys.executable, *words], capture_output=True, text=True, **options)


def test_the_wheel_runs_the_demo_with_no_network_and_no_pytorch(tmp_path):
    built = python("-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    assert built.returncode == 0, built.stderr
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    assert (tmp_path / "site/lookwise/vision/pretrained/NOTICE").is_file()
    demo = python("-c", OFFLINE_DEMO, cwd=tmp_path)
    assert (demo.returncode, demo.stderr) == (0, "")
    assert "lookwise-demo" in demo.stdout
    out = tmp_path / "lookwise-demo"
    assert set(pd.read_csv(out / "screen/infant.looks.csv")["target"]) == {"left", "right", "away"}
    assert pd.read_csv(out / "room/room.gaze.csv")["gaze_x"].notna().any()


def test_the_build_takes_networks_from_a_named_folder_and_checks_them(tmp_path, monkeypatch):
    spec = importlib.util.spec_from_file_location("hatch_build", ROOT / "hatch_build.py")
    hook = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(hook)
    from lookwise.vision.networks import HASHES

    monkeypatch.setenv("LOOKWISE_NETWORKS", str(NETWORKS))
    hook.install_networks({"a/face_landmark.tflite": HASHES["face_landmark"]}, tmp_path)
    assert (tmp_path / "face_landmark.tflite").is_file()
    with pytest.raises(RuntimeError, match=r"iris_landmark\.tflite is absent or is not the file"):
        hook.install_networks({"a/iris_landmark.tflite": HASHES["face_landmark"]}, tmp_path)


def test_help_loads_no_heavy_library():
    loaded = python("-c", "import sys, lookwise.cli; print(*sys.modules)").stdout.split()
    assert "lookwise.cli" in loaded
    assert not {"av", "cv2", "numpy", "pandas", "torch"} & set(loaded)


@pytest.mark.parametrize("module", ["codes.intervals", "results.options"])
def test_the_docstrings_examples_run(module):
    failed, tried = doctest.testmod(importlib.import_module(f"lookwise.{module}"))
    assert tried and not failed


def test_no_module_imports_itself_in_a_circle():
    graph = pytest.importorskip("grimp").build_graph("lookwise", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    graphlib.TopologicalSorter(imports).prepare()


def test_every_public_name_loads():
    assert {"code_screen", "measure", "refine"} <= set(dir(lookwise))
    assert all(getattr(lookwise, name) for name in dir(lookwise))
