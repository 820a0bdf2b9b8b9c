"""What stands above the plots: the headline, whose places are links, and the published scores beside it."""

import html

from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import QLabel, QSizePolicy, QWidget

from ..api import Comparison
from ..model.ranges import Link, with_link
from ..model.result import Result
from ..model.terms import TERMS
from ..report import words
from ..session import titles
from ..session.commands import Action
from ..session.state import NamedResult
from .widgets import column, link_color, plain_label, row, theme_of, tooltip


class Scores(QWidget):
    """Each score above its name, with its meaning as the tooltip."""

    def __init__(self) -> None:
        super().__init__()
        self._labels = {term: QLabel() for term in ("MELO-score", "VSS", "SPS", "Quadrant", "MAMMOTH")}
        self._plain = ""
        for term, label in self._labels.items():
            label.setTextFormat(Qt.TextFormat.RichText)
            label.setToolTip(tooltip(TERMS[term]))
        row(self, *self._labels.values())
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def text(self) -> str:
        return self._plain

    def show_result(self, result: Comparison) -> None:
        found = result.mammoth
        # "Significant" alone would read as a significant change.
        likeness = found and ("borderline" if found.borderline else "similar" if found.significant else "not similar")
        cells = {
            "MELO-score": words.score(result.melo),
            "VSS": "–" if result.vss is None else words.score(result.vss),
            "SPS": words.score(result.sps),
            "Quadrant": result.quadrant or "–",
            f"MAMMOTH: {likeness or 'too short'}": f"−ln P {found.minus_ln_p:.1f}" if found else "–",
        }
        self._plain = "; ".join(f"{name} {value}" for name, value in cells.items())
        self._labels["MAMMOTH"].setToolTip(tooltip(f"{words.score_lines(result)[1]}.\n{TERMS['MAMMOTH']}"))
        muted = theme_of(self).muted
        for label, (name, value) in zip(self._labels.values(), cells.items(), strict=True):
            label.setText(f'<b>{value}</b><br><small style="color: {muted}">{name}</small>')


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
            self.score.show_result(pair)
            text = _linked_headline(pair, link_color(self))
            self.subject.setText(f"{pair.name_a} → {pair.name_b}")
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
