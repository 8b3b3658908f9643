"""`refine`: another tool's codes, through the time model."""
