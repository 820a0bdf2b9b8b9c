"""compare_states on separate structures: the states, the words, the scores and what is stored."""

import json
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest

from melo_core import MeloError, compare, compare_states, load
from melo_core.api import rank
from melo_core.base.geometry import distances, superpose
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from melo_core.report import as_text
from melo_core.report.series import series_report, series_tables
from melo_core.structure.trajectory import Trajectory
from tests import reference
from tests.cli.support import melo
from tests.models import adk, built, edited, labelled, moved, only, part, refusal, within, without

SCORES = ("melo", "vss", "sps", "vss_unwrapped", "rmsd")


def shaken(atoms, seed):
    noise = np.random.default_rng(seed).normal(0, 0.05, atoms.xyz.shape)
    return moved(replace(atoms, xyz=atoms.xyz + noise), turn=(20 * seed, 7, 0), shift=(seed, -30, 5))


@cache
def members():
    """Four open and three closed, which differ in numbering, a mutation, a loop and their atoms."""
    open_, closed = adk(), adk("closed")
    tables = [
        open_,
        edited(closed, number=closed.number + 100, chain="B"),
        only(open_, "CA"),
        without(closed, (75, 82)),
        edited(open_, within(open_, 20, 20), residue_name="ALA"),
        part(open_, 6, 208),
        only(closed, "N", "CA", "C", "O"),
    ]
    return [built(shaken(table, seed), f"m{seed}") for seed, table in enumerate(tables)]


@cache
def mixed():
    return compare_states(members())


def clusters_of(series):
    return [frame.cluster for frame in series.frames]


def test_unlike_members_fall_into_open_and_closed():
    series = mixed()
    assert clusters_of(series) == [1, 2, 1, 2, 1, 1, 2]
    assert [(each.size, series.frames[each.representative].cluster) for each in series.clusters] == [(4, 1), (3, 2)]
    assert series.headline.startswith("2 states: in 3 of 7 structures A:1")
    assert " is turned by 5" in series.headline


def test_a_member_has_the_scores_of_its_pair_comparison():
    for member, frame in zip(members(), mixed().frames, strict=True):
        result = compare(member, members()[0])
        assert [getattr(frame, name) for name in SCORES] == pytest.approx(
            [getattr(result, n) for n in SCORES], abs=1e-9
        )
        assert frame.quadrant == result.quadrant


def test_turns_components_and_variability_follow_the_lid():
    series, is_closed = mixed(), np.array(clusters_of(mixed())) == 2
    assert set(range(125, 155)) <= set(series.segments[0].indices)
    turns = np.array([frame.turns[0] for frame in series.frames])
    assert turns == pytest.approx(50 * is_closed, abs=4)
    along = np.array([frame.components[0] for frame in series.frames])
    assert np.array_equal(along > 0, is_closed)
    assert series.explained[0] > 0.95
    assert series.rmsf[140:150].min() > 4 * np.median(series.rmsf[series.core])
    assert series.resolved[[2, 50, 78]] == pytest.approx([6 / 7, 1, 6 / 7])


def test_members_are_superposed_on_the_core_and_not_on_the_whole():
    series, target = mixed(), members()[0].ca
    apart = distances(series.superposition(1).apply(members()[1].ca), target)
    assert np.median(apart[series.core]) < 1.5
    assert apart[145] > 15


def test_fit_chooses_the_part_that_is_held_still():
    series = compare_states(members()[:2], fit="A:122-159")
    assert series.core.tolist() == list(range(121, 159))
    assert distances(series.superposition(1).apply(members()[1].ca), members()[0].ca)[121:159].max() < 1.5
    lid, core = (
        superpose(members()[1].ca[rows], members()[0].ca[rows])
        for rows in (series.core, list(series.segments[0].indices))
    )
    assert series.frames[1].turns[0] == pytest.approx(lid.inverse().then(core).angle_deg, abs=0.01)
    assert {10, 100, 190} <= set(series.segments[0].indices)


def test_a_loop_that_the_reference_lacks_still_tells_the_others_apart():
    bulge = np.clip(6 - abs(adk().number - 76.5), 0, None)
    swung = replace(adk(), xyz=adk().xyz + 1.5 * np.outer(bulge, [0, 0, 1]))
    tables = [without(adk(), (71, 82)), *[adk()] * 4, *[swung] * 3]
    proteins = [built(shaken(only(table, "CA"), seed), f"m{seed}") for seed, table in enumerate(tables)]
    found = clusters_of(compare_states(proteins[1:], proteins[0]))
    assert found == [1] * 4 + [2] * 3


def test_one_state_is_told_against_an_outside_reference():
    series = compare_states([members()[0], members()[4]], ADK_CLOSED)
    assert clusters_of(series) == [1, 1]
    assert series.headline.startswith("1 state")
    assert "Against adk_closed: " in series.headline
    assert "turns 5" in series.headline


def test_a_series_saves_and_loads_whole(tmp_path):
    record = mixed().to_dict()
    (tmp_path / "states.json").write_text(json.dumps(record, allow_nan=False))
    loaded = load(tmp_path / "states.json")
    assert (loaded.frames, loaded.clusters, loaded.segments) == (mixed().frames, mixed().clusters, mixed().segments)
    np.testing.assert_array_equal(loaded.superpositions, mixed().superpositions)
    assert json.dumps(loaded.to_dict()) == json.dumps(record)
    assert as_text(series_report(loaded)) == as_text(series_report(mixed()))


def test_a_series_of_format_1_loads_as_it_is(tmp_path):
    scores = {"melo": 0.7, "vss": None, "sps": 0.7, "vss_unwrapped": None, "rmsd": 7.1, "quadrant": None, "error": ""}
    record = {
        "format": 1,
        "reference": "r",
        "frames": [{"name": "a"} | scores],
        "mean_sps": [0.1, None],
        "mean_c": [0, 1],
    }
    file = tmp_path / "states.json"
    file.write_text(json.dumps(record))
    file.write_text(json.dumps(load(file).to_dict()))
    series = load(file)
    assert (series.frames[0].sps, series.frames[0].cluster, series.superposition(0)) == (0.7, None, None)
    np.testing.assert_array_equal(series.mean_sps, [0.1, np.nan])
    assert "7.10" in as_text(series_report(series))
    assert list(series_tables(series)) == list(series.figures()) == ["states"]


def test_a_ranking_saves_and_loads_whole(tmp_path):
    def broken():
        raise MeloError("No atoms.")

    ranking = rank(members()[0], [("closed", lambda: members()[1]), ("bad", broken)])
    (tmp_path / "ranking.json").write_text(json.dumps(ranking.to_dict()))
    loaded = load(tmp_path / "ranking.json")
    assert loaded.to_dict()["models"] == ranking.to_dict()["models"]
    assert loaded.entries[0].mammoth.core_a.tolist() == ranking.entries[0].mammoth.core_a.tolist()
    assert loaded.entries[0].model_chain.name == "B"


def test_the_tables_keep_the_released_columns_first():
    tables = series_tables(mixed())
    released = "a b melo vss sps vss_unwrapped rmsd quadrant error format"
    assert list(tables["states"][0])[:10] == released.split()
    assert [row["cluster"] for row in tables["states"]] == clusters_of(mixed())
    assert tables["states_residues"][145]["residue"] == "A:146"


@pytest.mark.slow
def test_a_bad_file_is_listed_and_the_others_go_on(tmp_path, capsys):
    (tmp_path / "bad.pdb").touch()
    status, said, err = melo(capsys, "states", tmp_path, ADK_OPEN, ADK_CLOSED, "--json")
    frames = json.loads(said)["frames"]
    assert (status, "1 of 3" in err, "is empty" in frames[0]["error"]) == (1, True, True)
    assert [frame["cluster"] for frame in frames] == [None, 1, 2]


@pytest.mark.parametrize(
    ("structures", "options", "cause"),
    [
        ([], {}, "no structures"),
        (ADK_OPEN, {}, "only one structure"),
        ([ADK_OPEN, "nowhere.pdb"], {}, "nowhere.pdb does not exist"),
        ([ADK_OPEN, 7], {}, "Cannot compare"),
        ([ADK_OPEN, ADK_CLOSED], {"clusters": 3}, "cannot form 3 clusters"),
        ([ADK_OPEN, ADK_CLOSED], {"stride": 0}, "stride cannot be 0"),
        ([ADK_OPEN, ADK_CLOSED], {"fit": "A:900-910"}, "900"),
        ([ADK_OPEN, ADK_CLOSED], {"topology": ADK_OPEN}, "has no trajectory"),
    ],
)
def test_bad_input_gets_one_line(structures, options, cause):
    assert cause in refusal(compare_states, structures, **options)


def test_one_unreadable_file_is_refused_for_what_it_is(tmp_path):
    (tmp_path / "page.pdb").write_text("<html>Not found</html>")
    assert "HTML" in refusal(compare_states, tmp_path / "page.pdb")


@pytest.mark.slow
def test_the_score_of_a_dissociating_dimer_keeps_rising():
    dimer = built(reference.protein("1hvr").atoms, "dimer")
    is_second = dimer.atoms.chain == "B"
    away = dimer.ca[dimer.chain == 1].mean(axis=0) - dimer.ca[dimer.chain == 0].mean(axis=0)
    frames = [dimer.atoms.xyz + step * np.outer(is_second, away) for step in (0, 0.2, 0.5, 1, 2, 4)]
    trajectory = Trajectory(dimer, list("abcdef"), lambda index: (frames[index], None))
    separate = [replace(dimer.with_coordinates(xyz), name=name) for name, xyz in zip("abcdef", frames, strict=True)]
    for structures in (trajectory, separate):
        assert np.all(np.diff([frame.sps for frame in compare_states(structures).frames]) > 0)


@pytest.mark.slow
def test_members_pair_with_either_of_two_copies_in_the_reference():
    two = built(labelled([adk(), moved(adk("closed"), shift=(90, 0, 0))]), "two")
    assert clusters_of(compare_states(members(), two)) == clusters_of(mixed())
    # The second copy of each leads in turn, since it is the one that differs from the reference.
    crystals = [
        labelled([adk(one), moved(adk(other), shift=(90, 0, 0))])
        for one, other in product(("open", "closed"), repeat=2)
    ]
    series = compare_states([built(shaken(atoms, seed), f"x{seed}") for seed, atoms in enumerate(crystals)])
    assert clusters_of(series) == [2, 1, 1, 1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ("1ael", [1] * 20),
        ("2k39", [1] * 15),
        ("1l2y", [1] * 38),
        ("1aki 1dpx 1hel", [1] * 3),
        ("1omp 1anf", [1, 2]),
        ("4ake 1ake 2eck adk_open adk_closed", [2, 1, 1, 2, 1]),
        ("4ake 1ake 2eck", [2, 1, 1]),
        ("1ubq 1ael 1ubi", [2, *[1] * 20, 2]),
    ],
)
def test_known_ensembles(entries, expected):
    assert clusters_of(compare_states(map(reference.structure, entries.split()))) == expected
