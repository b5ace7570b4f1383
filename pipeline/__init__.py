"""The Dask graphs that join the stages."""
