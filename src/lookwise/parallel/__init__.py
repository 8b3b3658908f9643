"""Batches of inputs, on local processes or a Dask cluster."""
