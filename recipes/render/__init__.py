"""Seeded pictures and recordings of heads, with exact gaze. See docs/rendering.md."""
