"""Results in a notebook."""

import html
import sys

import pytest
from matplotlib.figure import Figure

import melo_core
from melo_core.report import score_lines
from tests.export.support import ODD_NAMES, comparison, oddly_named, ranking, series
from tests.reference import ROOT


def test_a_comparison_shows_its_headline_scores_and_map_with_names_as_text():
    result = oddly_named()
    shown = result._repr_html_()
    for text in (result.headline, *score_lines(result), *ODD_NAMES):
        assert text in html.unescape(shown)
    assert shown.count("<img") == shown.count('src="data:image/png') == 1


@pytest.mark.slow
def test_a_series_a_ranking_and_a_result_of_the_release_show_themselves():
    assert series().headline in html.unescape(series()._repr_html_())
    assert "2 of 2 significantly similar" in ranking()._repr_html_()
    assert "MELO-score 0." in melo_core.load(ROOT / "tests/stored/format1_comparison")._repr_html_()


@pytest.mark.slow
def test_figures_are_matplotlib_figures_that_show_themselves():
    figures = series().plot()
    assert list(figures) == ["states", "states_variability", "states_motion"]
    assert figures._repr_html_().count("<img") == len(figures)
    figure = comparison().plot("displacement")
    assert isinstance(figure, Figure)
    assert figure._repr_png_()[0].startswith(b"\x89PNG")
    with pytest.raises(melo_core.MeloError, match="states_variability"):
        series().plot("motion")
    with pytest.raises(melo_core.MeloError, match="no figure"):
        ranking().plot()


@pytest.mark.slow
def test_tables_are_data_frames_of_numbers():
    result = comparison()
    assert result.table()["displacement"].to_numpy() == pytest.approx(result.displacement)
    assert result.table("contacts")["distance_b"].tolist() == [contact.distance_b for contact in result.contacts]
    assert result.table("ligands").empty
    assert "pocket" in result.table("ligands")
    assert series().table()["a"].tolist() == [frame.name for frame in series().frames]
    assert ranking().table()["model"].tolist() == ["same", ODD_NAMES[0], "bad"]


def test_a_wrong_name_and_a_missing_pandas_are_explained(monkeypatch):
    with pytest.raises(melo_core.MeloError, match="use residues, segments"):
        comparison().table("other")
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(melo_core.MeloError, match="pip install pandas"):
        comparison().table()
