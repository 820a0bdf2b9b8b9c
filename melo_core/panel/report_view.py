"""The full report, with residue ranges as links."""

from qtpy.QtCore import QUrl, Signal
from qtpy.QtWidgets import QTextBrowser

from ..report import Link, as_html, comparison_report, series_report
from ..report.ranges import ranges_text
from ..session.commands import Controller
from ..session.viewer import Action


class ReportView(QTextBrowser):
    requested = Signal(object)  # an Action

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._links: list[Link] = []
        self.setOpenLinks(False)
        self.anchorClicked.connect(self._follow)

    def refresh(self) -> None:
        shown, series = self._controller.shown, self._controller.series
        reports = [comparison_report(shown.result)] if shown else []
        reports += [series_report(series.series)] if series else []
        self._links = []
        self.setHtml("<hr>".join(as_html(report, self._address) for report in reports))

    def _address(self, link: Link) -> str:
        self._links.append(link)
        return f"range:{len(self._links) - 1}"

    def _follow(self, url: QUrl) -> None:
        if shown := self._controller.shown:
            text = ranges_text(shown.result, self._links[int(url.path())].pairs, "+")
            self.requested.emit(Action("highlight", (text,)))
