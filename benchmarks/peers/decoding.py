"""Decoding a video on all cores, and nothing else: no picture is even converted to colours.

python decoding.py VIDEO
"""

import sys

import av

with av.open(sys.argv[1]) as container:
    container.streams.video[0].thread_type = "AUTO"
    for _ in container.decode(video=0):
        pass
