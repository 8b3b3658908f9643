"""Write a lab's folder with a released lookwise, and pack it as `<version>.zip` beside this file.

Run it with that release on the path, as in `PYTHONPATH=old/src python tests/released/write.py`.
It uses only the public functions and the page's requests. All faces and bodies are made up.
"""

import json
import shutil
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from onnx import TensorProto, helper, numpy_helper

import lookwise

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))
from reviewing import Coder  # noqa: E402

SAMPLES = Path(lookwise.__file__).with_name("samples")
LABELS = "person,target,onset_ms,offset_ms\nparticipant,away,7000,7400\n"


def write_network(path):
    """A screen network that judges by a crop's mean colour, since a real one takes megabytes."""
    weights = numpy_helper.from_array(np.diag([3, 2, 1]).astype(np.float32), "weights")
    steps = [
        helper.make_node("GlobalAveragePool", ["crop"], ["mean"]),
        helper.make_node("Flatten", ["mean"], ["colour"]),
        helper.make_node("Gemm", ["colour", "weights"], ["log_odds"]),
    ]
    crop = helper.make_tensor_value_info("crop", TensorProto.FLOAT, [1, 3, 32, 32])
    log_odds = helper.make_tensor_value_info("log_odds", TensorProto.FLOAT, [1, 3])
    graph = helper.make_graph(steps, "colour", [crop], [log_odds], [weights])
    onnx = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)])
    about = {"format": "lookwise screen model", "format_version": 1, "layout": "sides"}
    about |= {"mirrored": False, "training": {}, "kind": "network", "region": "face", "size": 32}
    np.savez(path, about=json.dumps(about), onnx=np.frombuffer(onnx.SerializeToString(), np.uint8))


def write_screens(lab):
    video = shutil.copy(HERE / "infant.mp4", lab)
    (lab / "labels.looks.csv").write_text(LABELS)
    lookwise.code_screen(video, lab / "first")
    codes = (lab / "first/infant.looks.csv").read_text().replace("model", "human")
    (lab / "infant.looks.csv").write_text(codes)
    lookwise.convert(lab / "first/infant.frames.csv", lab / "icatcher/infant.npz")
    shutil.rmtree(lab / "first")
    coded = lookwise.CodedVideos(video, labels=lab / "infant.looks.csv")
    lookwise.train_screen(coded, lab / "models/lab.npz")
    write_network(lab / "models/network.npz")
    given = {"labels": lab / "labels.looks.csv", "model": lab / "models/lab.npz"}
    lookwise.code_screen(video, lab / "screen", mirrored=True, **given)
    lookwise.code_screen(video, lab / "network", model=lab / "models/network.npz")
    lookwise.refine(lab / "icatcher", lab / "refined", lookwise.ReadOptions(videos=video))
    for name in ("screen", "network", "refined"):
        with lookwise.start_review(lab / name) as server:
            Coder(server).code("away", 2, 5, mirrored=name == "screen")
    with lookwise.start_review(lab / "screen") as server:
        blind = Coder(server, coder="CD", blind=True)
        blind.post("blind", coders=["CD"], share=1)
        (trial,) = blind.code("left", 0, 40, mirrored=True)["blind"]
        blind.edit("finish", sample=trial["id"])
    lookwise.measure(lab / "screen", lab / "screen/measured")


def write_rooms(lab):
    lookwise.code_room(lab / "infant.mp4", lab / "rooms")
    room = json.loads((SAMPLES / "room.json").read_bytes())
    (lab / "ward").mkdir()
    part = room | {"instance_info": room["instance_info"][:30]}
    (lab / "ward/part2.json").write_text(json.dumps(part))
    model = shutil.copy(SAMPLES.with_name("room") / "models/paper.npz", lab / "models/room.npz")
    (ward,) = lookwise.code_room(
        lab / "ward", lab / "rooms", fps=10, join=True, model=model
    ).results
    one, two = (
        {"frame": 0, "x": float(x), "y": float(y)}
        for x, y in ward.gaze[["head_x", "head_y"]].to_numpy()[:2]
    )
    (lab / "rooms/ward.human").mkdir()
    names = f"name,time_ms,x,y\nAda,0,{one['x']:.0f},{one['y']:.0f}\n"
    (lab / "rooms/ward.human/names.csv").write_text(names)
    with lookwise.start_review(lab / "rooms") as server:
        coder, corners = Coder(server, "ward"), [[0, 0], [50, 0], [50, 50]]
        coder.edit("region", "room-edit", name="cup", use="target", points=corners)
        coder.edit("label", "room-edit", who=one, person="Ada", point=[9, 9])
        coder.edit("name", "room-edit", who=two, name="Bo")
        coder.edit("target", "room-edit", who=one, first=10, stop=20, target="cup")
        coder.edit("name", "room-edit", who=two, name="Cy")
        coder.edit("undo", "room-edit")


def write_study(lab):
    entries = json.loads((SAMPLES / "lookit/download/responses.json").read_bytes())
    (lab / "responses.json").write_text(json.dumps(entries[2:]))
    (lab / "design.csv").write_text("stimulus,condition\nball-drop,expected\n")
    download = [lab / "responses.json", SAMPLES / "lookit/download/videos.zip"]
    given = {"design": lab / "design.csv", "exports": ["eyetrackingr"]}
    given["settings"] = lookwise.MeasureSettings(stimulus_lag_ms=100)
    trials = lookwise.code_lookit(download, lab / "study", **given).trials
    with lookwise.start_review(lab / "study") as server:
        Coder(server, trials["recording"][0]).code("away", 2, 5)


if __name__ == "__main__":
    with (
        TemporaryDirectory() as scratch,
        zipfile.ZipFile(HERE / f"{lookwise.__version__}.zip", "w", zipfile.ZIP_LZMA) as archive,
    ):
        for write in (write_screens, write_rooms, write_study):
            write(Path(scratch))
        for path in sorted(Path(scratch).rglob("*.*")):
            name = path.relative_to(scratch).as_posix()
            if path.is_file() and not any(part in name for part in (".locks", ".cache", ".html")):
                content = path.read_bytes()
                if path.suffix == ".json":  # as if the lab's folder had been elsewhere
                    content = content.replace(scratch.encode(), b"/lab")
                archive.writestr(name, content)
