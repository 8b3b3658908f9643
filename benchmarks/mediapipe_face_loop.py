"""The peer: MediaPipe's own face-mesh loop. Runs in an environment with mediapipe==0.10.21."""

import sys

import cv2
import mediapipe

video, frames = cv2.VideoCapture(sys.argv[1]), 0
with mediapipe.solutions.face_mesh.FaceMesh(refine_landmarks=True) as mesh:
    while (picture := video.read()[1]) is not None:
        mesh.process(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
        frames += 1
print(frames)
