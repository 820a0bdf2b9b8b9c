"""Scores many pairs, on local processes or a Dask cluster, into a table that a stopped run resumes."""
