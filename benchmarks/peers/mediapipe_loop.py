"""MediaPipe's own loop over a video, with its defaults: landmarks only, for one person.

python mediapipe_loop.py face|pose VIDEO
"""

import sys

import cv2
import mediapipe

solutions = mediapipe.solutions
kind, video = sys.argv[1], cv2.VideoCapture(sys.argv[2])
with {"face": solutions.face_mesh.FaceMesh, "pose": solutions.pose.Pose}[kind]() as network:
    while (picture := video.read()[1]) is not None:
        network.process(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
