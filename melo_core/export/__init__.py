"""Writes results to a folder: figures, tables, the JSON record and annotated structures."""

from .folder import save_results
from .structures import B_FACTORS

__all__ = ["B_FACTORS", "save_results"]
