"""Faces, bodies and tracks from pixels."""
