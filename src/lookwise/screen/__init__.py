"""From observed faces to left, right and away."""
