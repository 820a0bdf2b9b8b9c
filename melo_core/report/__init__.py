"""Results in words, tables and files. Every front end says the same because it comes from here."""

from .content import comparison_report, ranking_report, series_report
from .document import Link, Report, as_html, as_text

__all__ = ["Link", "Report", "as_html", "as_text", "comparison_report", "ranking_report", "series_report"]
