"""Recipes for the models of `lookwise screen`."""
