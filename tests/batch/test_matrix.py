import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from melo_core.batch.grouping import Scores, all_pairs, group, read_scores
from melo_core.batch.sources import Reader, find_sources
from melo_core.cli import matrix
from melo_core.examples import ADK_CLOSED, ADK_OPEN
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
    return Scores(melo, vss, melo, vss)


def on_a_line(places):
    return np.abs(np.subtract.outer(places, places))


def test_open_and_closed_adenylate_kinase_are_two_clusters(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(matrix, "FIGURES", {})
    files = map(reference.structure, ["4ake", "1ake", "adk_open", "2eck", "adk_closed"])
    assert melo(capsys, "matrix", *files, "--out", tmp_path, "--jobs", 1)[0] == 0
    assert clusters_in(tmp_path) == {"1": {"1ake", "2eck", "adk_closed"}, "2": {"4ake", "adk_open"}}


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

    monkeypatch.setattr(matrix, "FIGURES", {})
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


@pytest.mark.parametrize(("clusters", "expected"), [(None, [1, 1, 1, 2]), (1, [1, 1, 1, 1]), (3, [1, 1, 2, 3])])
def test_the_tree_is_cut_at_the_threshold_or_as_asked(clusters, expected):
    grouping = group("abcd", scores_of(on_a_line([0, 0.1, 0.3, 0.9])), clusters)
    assert grouping.cluster[np.argsort(grouping.names)].tolist() == expected


def test_a_failed_pair_does_not_split_its_cluster():
    melo = on_a_line([0, 0.1, 0.25])
    melo[0, 2] = melo[2, 0] = np.nan
    assert group("abc", scores_of(melo)).count == 1


def test_the_representative_is_the_central_member():
    grouping = group("abcd", scores_of(on_a_line([0, 0.1, 0.3, 0.9])))
    assert [grouping.names[row] for row in grouping.representatives()] == ["b", "d"]


def test_pairs_high_through_wrapping_alone_are_counted():
    def scores(vss, sps, unwrapped):
        return Scores(*(np.array([[np.nan, x], [x, np.nan]]) for x in (max(vss, sps), vss, sps, unwrapped)))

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


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", HARD_CASES)
def test_nothing_is_clipped(case):
    scores = HARD_CASES[case]
    grouping = group([f"SOME_MODEL_WITH_A_VERY_LONG_NAME_{n}" for n in range(len(scores.melo))], scores)
    for draw in matrix.FIGURES.values():
        figure = draw(grouping)
        FigureCanvasAgg(figure).draw()
        drawn = figure.get_tightbbox()
        assert min(drawn.min) >= 0
        assert np.all(drawn.max <= figure.get_size_inches())
