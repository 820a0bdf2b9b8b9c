"""What stands above the plots: the headline, whose places are links, and the published scores beside it."""

import html
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import QLabel, QSizePolicy, QWidget

from ..api import Comparison, Contrast
from ..model.ranges import Link, with_link
from ..model.result import Result
from ..model.terms import TERMS
from ..plots.drawing import shortened
from ..report import words
from ..session import titles
from ..session.commands import Action
from ..session.state import NamedResult
from .widgets import column, link_color, plain_label, row, theme_of, tooltip

MOST_SCORES = 6


class _Score(NamedTuple):
    name: str
    value: str
    meaning: str


class Scores(QWidget):
    """Each score above its name, with its meaning as the tooltip."""

    def __init__(self) -> None:
        super().__init__()
        self._labels = [QLabel() for _ in range(MOST_SCORES)]
        self._plain = ""
        for label in self._labels:
            label.setTextFormat(Qt.TextFormat.RichText)
        row(self, *self._labels)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def text(self) -> str:
        return self._plain

    def show_scores(self, scores: Sequence[_Score]) -> None:
        self._plain = "; ".join(f"{score.name} {score.value}" for score in scores)
        muted = theme_of(self).muted
        for label, score in zip_longest(self._labels, scores):
            label.setVisible(score is not None)
            if score:
                label.setText(
                    f'<b>{score.value}</b><br><small style="color: {muted}">{html.escape(score.name)}</small>'
                )
                label.setToolTip(tooltip(score.meaning))


def _scores_of_pair(result: Comparison) -> list[_Score]:
    values = {
        "MELO-score": words.score(result.melo),
        "VSS": _or_dash(result.vss),
        "SPS": words.score(result.sps),
        "Quadrant": result.quadrant or "–",
        "RMSD": f"{result.rmsd:.2f} Å",
    }
    return [*(_Score(term, value, TERMS[term]) for term, value in values.items()), _mammoth(result)]


def _scores_of_groups(result: Contrast) -> list[_Score]:
    meaning = f"The median MELO-score of a few pairs of members.\n{TERMS['MELO-score']}"
    within = zip(result.names, result.melo_within, strict=True)
    return [
        _Score("MELO between", _or_dash(result.melo_between), meaning),
        *(_Score(f"within {shortened(name, 10)}", _or_dash(value), meaning) for name, value in within),
        _mammoth(result.pair),
    ]


def _mammoth(result: Comparison) -> _Score:
    found, meaning = result.mammoth, f"{words.score_lines(result)[1]}.\n{TERMS['MAMMOTH']}"
    if not found:
        return _Score("MAMMOTH: too short", "–", meaning)
    # "Significant" alone would read as a significant change.
    likeness = "borderline" if found.borderline else "similar" if found.significant else "not similar"
    return _Score(f"MAMMOTH: {likeness}", f"−ln P {found.minus_ln_p:.1f}", meaning)


def _or_dash(score: float | None) -> str:
    return "–" if score is None else words.score(score)


class Summary(QWidget):
    requested = Signal(object)  # an Action

    def __init__(self) -> None:
        super().__init__()
        self.subject, self.headline, self.score = plain_label(wraps=True), plain_label(wraps=True), Scores()
        self.headline.setTextFormat(Qt.TextFormat.RichText)
        self.headline.setTextInteractionFlags(Qt.TextInteractionFlag.TextBrowserInteraction)
        self.headline.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.headline.linkActivated.connect(self._highlight)
        column(self, self.subject, self.headline, self.score)
        self.layout().setContentsMargins(3, 1, 3, 1)

    def show_result(self, named: NamedResult, as_whole: bool) -> None:
        """Show the pair that is on show; or, if `as_whole` or there is none, the result that it is part of."""
        pair = None if as_whole else named.comparison
        if pair:
            whole = named.result
            self.score.show_scores(_scores_of_groups(whole) if isinstance(whole, Contrast) else _scores_of_pair(pair))
            text = _linked_headline(pair, link_color(self))
            self.subject.setText(f"{'Representatives: ' if pair.groups else ''}{pair.name_a} → {pair.name_b}")
        else:  # without clusters there is only the report's tab, which starts with the headline
            text = html.escape(named.result.headline if named.clustered else "")
        self.headline.setText(f"<b>{text}</b>")
        self.headline.setVisible(bool(text))
        self.score.setVisible(pair is not None)
        self.subject.setVisible(pair is not None and not named.is_pair)

    def _highlight(self, number: str) -> None:
        self.requested.emit(Action("highlight", (), {"finding": int(number)}))


def subject_of(named: NamedResult) -> str:
    """What a result's numbers belong to, with the name that the user gave it."""
    subject = titles.subject(named.result)
    return f"{named.name}: {subject}" if named.is_named else subject


def _linked_headline(result: Result, color: str) -> str:
    """HTML in which each finding that the headline tells of links to its number."""
    linked, rest = "", result.headline
    for number, finding in enumerate(result.findings, start=1):
        parts = with_link(rest, finding.place or finding.summary, finding.indices) if finding.in_headline else []
        match parts:
            case str(before), Link(text), str(after):
                linked += f'{html.escape(before)}<a href="{number}" style="color: {color}">{html.escape(text)}</a>'
                rest = after
    return linked + html.escape(rest)
