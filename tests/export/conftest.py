import pytest

from melo_core.api import Comparison, Series
from melo_core.export import folder


@pytest.fixture
def no_pictures(monkeypatch):
    """Saves leave an empty file for each figure and for the page, which take nearly all of their time."""
    for kind in (Comparison, Series):
        figures = kind.figures
        monkeypatch.setattr(kind, "figures", lambda *given, real=figures: dict.fromkeys(real(*given), lambda: None))
    monkeypatch.setattr(folder, "save_figure", lambda figure, stem: stem.with_suffix(".pdf").touch())
    monkeypatch.setattr(folder, "page_html", lambda *given, **named: "")
