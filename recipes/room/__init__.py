"""Rebuilds the room models and the demo's room."""
