"""The recipe for the model of `lookwise refine`."""
