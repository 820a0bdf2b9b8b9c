"""One line for each result, in the list of results and in the panel's picker.

A kind of result that has no lines of its own here is known by its report's title and its headline.
"""

from functools import singledispatch

from ..api import Comparison, Contrast, Ranking, Series
from ..model.result import Result
from ..report.words import counted


@singledispatch
def subject(result: Result) -> str:
    """What its numbers belong to."""
    return result.report(full=False).title


@singledispatch
def summary(result: Result) -> str:
    """What it found."""
    return result.headline


@subject.register
def _subject_of_pair(result: Comparison) -> str:
    names = f"{result.name_a} → {result.name_b}"
    return f"{names}, holding {result.options.fit} still" if result.options.fit else names


@subject.register
def _subject_of_series(result: Series) -> str:
    return f"{counted(len(result.frames), 'structure')} → {result.reference}"


@subject.register
def _subject_of_contrast(result: Contrast) -> str:
    return f"{' → '.join(result.names)}, {counted(len(result.members), 'member')}"


@subject.register
def _subject_of_ranking(result: Ranking) -> str:
    return f"{counted(len(result.entries), 'model')} ranked against {result.target}"


@summary.register
def _summary_of_pair(result: Comparison) -> str:
    return f"{result.name_a} to {result.name_b}: {result.headline}"


@summary.register
def _summary_of_ranking(result: Ranking) -> str:
    return f"{len(result.entries)} ranked by similarity to {result.target}"
