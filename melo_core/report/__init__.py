"""Results in words. Every front end says the same because it comes from here."""

from ..model.document import Report
from ..model.ranges import Link
from ..model.terms import TERMS
from .content import comparison_report, console_report
from .document import as_html, as_text
from .ranking import ranking_report
from .series import series_report
from .words import score_lines

__all__ = [
    "TERMS",
    "Link",
    "Report",
    "as_html",
    "as_text",
    "comparison_report",
    "console_report",
    "ranking_report",
    "score_lines",
    "series_report",
]
