"""Label the people in 20 frames of OpenCV's `vtest.avi` with DETR. Needs transformers and timm.

python benchmarks/room_crowd_labels.py vtest.avi boxes.csv
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from transformers import pipeline
from transformers.image_transforms import to_pil_image

FRAMES = range(20, 795, 40)
LEAST_SCORE = 0.7


def main(video: str, out: str) -> None:
    detect = pipeline("object-detection", "facebook/detr-resnet-50")
    capture, lines = cv2.VideoCapture(video), ["frame,left,top,right,bottom,score"]
    for frame in range(FRAMES.stop):
        picture = capture.read()[1]
        if frame in FRAMES:
            image = to_pil_image(np.ascontiguousarray(picture[..., ::-1]))
            lines += [
                ",".join(map(str, [frame, *hit["box"].values(), round(hit["score"], 2)]))
                for hit in detect(image, threshold=LEAST_SCORE)
                if hit["label"] == "person"
            ]
    Path(out).write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
