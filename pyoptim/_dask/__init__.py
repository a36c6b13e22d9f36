"""Fits and predictions on Dask collections. Imported only once one has been passed."""
