"""Frames with true times in, overlay video out."""
