"""Pure functions on looks."""
