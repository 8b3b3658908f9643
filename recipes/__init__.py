"""Scripts that rebuild the models and the rendered data."""
