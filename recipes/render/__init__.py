"""Seeded pictures and recordings of heads, with exact gaze. See recipes/README.md."""
