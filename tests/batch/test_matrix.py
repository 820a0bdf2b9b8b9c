from dataclasses import replace

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from melo_core import compare_states
from melo_core.analysis.matrix import arrange
from melo_core.batch.sources import Reader, find_sources
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from melo_core.model.matrix import Scores
from melo_core.plots.matrix import FIGURES
from melo_core.store.matrix import all_pairs, read_scores
from tests import reference
from tests.cli.support import atoms, ensemble, melo, rows_of, structures


def clusters_in(folder):
    found = {}
    for row in rows_of(folder / "clusters.csv"):
        found.setdefault(row["cluster"], set()).add(row["structure"])
    return found


def scores_of(melo, has_vss=True):
    melo = np.array(melo, dtype=float)
    np.fill_diagonal(melo, np.nan)
    vss = melo / 2 if has_vss else np.full_like(melo, np.nan)
    return Scores(melo, vss, melo, vss, melo * np.nan, melo * np.nan)


def on_a_line(places):
    return np.abs(np.subtract.outer(places, places))


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr("melo_core.plots.matrix.FIGURES", {})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("entries", "options", "sizes"),
    [
        ("4ake 1ake adk_open 2eck adk_closed", [], [3, 2]),
        ("1omp 1anf", [], [1, 1]),
        ("1ael", [], [20]),
        ("1ael", ["--clusters", 1], [20]),
        ("1ubq 1aki 1ubi 1hel 1dpx", [], [3, 2]),
        ("1ubq 1aki 1ubi 1hel 1dpx", ["--clusters", 1], [5]),
        ("1ubq 1aki 1ubi 1hel 1dpx", ["--clusters", 5], [1] * 5),
    ],
)
def test_clusters_are_those_of_compare_states(tmp_path, capsys, no_figures, entries, options, sizes):
    files = list(map(reference.structure, entries.split()))
    assert melo(capsys, "matrix", *files, "--out", tmp_path, "--jobs", 1, *options)[0] == 0
    found = clusters_in(tmp_path)
    assert [len(found[str(number + 1)]) for number in range(len(found))] == sizes
    series = compare_states(files, clusters=options[1] if options else None)
    assert all(frame.name in found[str(frame.cluster)] for frame in series.frames)


@pytest.mark.slow
@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace(",2,", ",closed,"),
        lambda text: text.replace("\n", ",note\n"),
        lambda text: "".join(text.splitlines(keepends=True)[:2]),
    ],
    ids=["cell", "column", "row removed"],
)
def test_a_rerun_replaces_its_clusters_but_not_edited_ones(tmp_path, capsys, no_figures, edit):
    command, table = ("matrix", ADK_OPEN, ADK_CLOSED, "--out", tmp_path, "--jobs", 1), tmp_path / "clusters.csv"
    assert melo(capsys, *command, "--clusters", 1)[0] == melo(capsys, *command)[0] == 0
    assert len(clusters_in(tmp_path)) == 2
    table.write_text(edited := edit(table.read_text()))
    status, _, err = melo(capsys, *command)
    assert (status, "clusters.csv" in err, table.read_text()) == (1, True, edited)


@pytest.mark.slow
def test_models_namesakes_traces_and_a_bad_file(tmp_path, capsys, monkeypatch):
    first, second, out = structures(tmp_path / "x", "=$a^$"), tmp_path / "y", tmp_path / "out"
    second.mkdir()
    (second / "open.pdb").write_text(atoms(ADK_OPEN, "CA") + "END\n")
    (second / "nmr.pdb").write_text(ensemble(atoms(ADK_OPEN), atoms(ADK_CLOSED)))
    (second / "bad.pdb").touch()
    status, said, _ = melo(capsys, "matrix", first, second, "--out", out, "--jobs", 1)
    assert (status, "15 scored, 6 failed" in said, "in 5 of the pairs a backbone is missing" in said) == (1, True, True)
    assert clusters_in(out) == {
        "1": {"'=$a^$", "x/open", "y/open", "nmr model 1"},
        "2": {"closed", "nmr model 2"},
        "": {"bad"},
    }
    figures = {f"{stem}.{kind}" for stem in ("score_map", "quadrants", "violins") for kind in ("png", "svg", "pdf")}
    assert {path.name for path in out.iterdir()} == {"pairs.csv", "clusters.csv", *figures}
    assert "=$a^$" in (out / "score_map.svg").read_text(encoding="utf-8")

    monkeypatch.setattr("melo_core.plots.matrix.FIGURES", {})
    (first / "closed2.pdb").write_bytes(ADK_CLOSED.read_bytes())
    said = melo(capsys, "matrix", first, second, "--out", out, "--jobs", 1)[1]
    assert "28 pairs" in said
    assert "(21 from an earlier run)" in said
    assert clusters_in(out)["2"] == {"closed", "closed2", "nmr model 2"}


@pytest.mark.parametrize("name", ["pairs.csv", "clusters.csv", "violins.svg"])
def test_files_of_the_user_are_not_overwritten(tmp_path, capsys, name):
    (tmp_path / name).write_text("mine")
    status, _, err = melo(capsys, "matrix", ADK_OPEN, ADK_CLOSED, "--out", tmp_path)
    assert (status, name in err) == (1, True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "mine"}


def test_names_are_as_short_as_stays_distinct(tmp_path):
    names = ["a/run/m.pdb", "b/run/m.pdb", "a/n.pdb", "a/n.cif", "a/o.pdb.gz"]
    found = find_sources([tmp_path / name for name in [*names, names[0]]], Reader())
    assert list(found) == ["a/run/m", "b/run/m", "n.pdb", "n.cif", "o"]


def test_each_row_finds_its_cell(tmp_path):
    rows = [f"{number},{100 * a + b},,0,\n" for number, (a, b) in enumerate(all_pairs(range(40)), start=1)]
    (tmp_path / "pairs.csv").write_text("number,melo,vss,sps,vss_unwrapped\n" + "".join(reversed(rows)))
    melo = read_scores(tmp_path / "pairs.csv", 40).melo
    a, b = np.triu_indices(40, 1)
    assert melo[a, b].tolist() == melo[b, a].tolist() == (100 * a + b).tolist()


def test_each_cluster_is_one_branch_even_against_the_scores():
    grouping = arrange("abcd", scores_of(on_a_line([0, 0.1, 0.2, 0.3])), np.array([1, 2, 1, 2]))
    assert np.count_nonzero(np.diff(grouping.cluster)) == 1
    assert grouping.branches[:, 1, 1] == pytest.approx([0.2, 0.2, 0.2])


def test_the_representative_is_the_central_member():
    grouping = arrange("abcd", scores_of(on_a_line([0, 0.1, 0.3, 0.9])), np.array([1, 1, 1, 2]))
    assert [grouping.names[row] for row in grouping.representatives()] == ["b", "d"]


@pytest.mark.parametrize(("computed", "more"), [(False, []), (True, ["TM-score", "lDDT"])])
def test_violins_show_the_classic_scores_where_they_were_computed(computed, more):
    scores = scores_of(on_a_line([0, 0.1, 0.8]))
    scores = replace(scores, tm_score=1 - scores.melo, lddt=1 - scores.melo) if computed else scores
    figure = FIGURES["violins"](arrange("abc", scores, np.array([1, 1, 2])))
    assert [axes.get_ylabel() for axes in figure.axes] == ["MELO-score", "VSS", "SPS", *more]


def test_pairs_high_through_wrapping_alone_are_counted():
    def scores(vss, sps, unwrapped):
        return Scores(*(np.array([[np.nan, x], [x, np.nan]]) for x in (max(vss, sps), vss, sps, unwrapped, 1, 1)))

    cases = [(0.6, 0.2, 0.3), (0.6, 0.7, 0.3), (0.6, 0.2, 0.6), (0.4, 0.2, 0.3)]
    assert [scores(*case).wrap_artefacts() for case in cases] == [1, 0, 0, 0]


HARD_CASES = {
    "two": scores_of([[0, 0.7], [0.7, 0]]),
    "identical": scores_of(np.zeros((9, 9))),
    "traces": scores_of(on_a_line([0, 0.1, 0.8]), has_vss=False),
    "all apart": scores_of(np.ones((60, 60))),
    "many clusters": scores_of(np.minimum(on_a_line(np.repeat(np.arange(9), 2)), 0.9)),
    "hundreds": scores_of(on_a_line(np.random.default_rng(0).random(400))),
}


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", HARD_CASES)
def test_nothing_is_clipped(case):
    scores = HARD_CASES[case]
    count = len(scores.melo)
    cluster = np.arange(count) * {"all apart": count, "many clusters": 9}.get(case, 2) // count + 1
    grouping = arrange([f"SOME_MODEL_WITH_A_VERY_LONG_NAME_{n}" for n in range(count)], scores, cluster)
    for draw in FIGURES.values():
        figure = draw(grouping)
        FigureCanvasAgg(figure).draw()
        drawn = figure.get_tightbbox()
        assert min(drawn.min) >= 0
        assert np.all(drawn.max <= figure.get_size_inches())
