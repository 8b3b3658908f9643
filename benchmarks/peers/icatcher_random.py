"""iCatcher+'s default run, with random weights. Prints the seconds that it took after loading.

python icatcher_random.py VIDEO

A random detector finds nonsense, so its network runs and a fixed box stands for its answer. That
leaves out its search among boxes, and so favours iCatcher+. It needs `ffprobe` on the path.
"""

import sys
import time
from argparse import Namespace

import numpy as np
import torch
from batch_face.face_detection import alignment
from icatcher import cli, models, options

detector = alignment.RetinaFace(cfg=alignment.cfg_re50, phase="test").eval()


@torch.inference_mode()
def detect(picture: np.ndarray) -> list[tuple[np.ndarray, None, float]]:
    detector(torch.from_numpy(np.float32([picture])).permute(0, 3, 1, 2))
    height, width = picture.shape[:2]
    return [(np.array([width, height, 2 * width, 2 * height]) / 3, None, 1.0)]


def load_models(_: Namespace) -> tuple[object, ...]:
    return gaze_model, detect, None, None


settings = options.parse_arguments()
gaze_model = models.GazeCodingModel(settings, is_regnet="regnet" in settings.model).eval()
cli.load_models = load_models
start = time.perf_counter()
cli.predict_from_video(settings)
sys.stdout.write(f"{time.perf_counter() - start}\n")
