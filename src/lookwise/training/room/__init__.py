"""The assisted-living paper's experiments, and the training of room models."""
