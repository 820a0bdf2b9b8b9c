"""Results as files: the web page, figures, tables, the JSON record and annotated structures."""

from .folder import save_results

__all__ = ["save_results"]
