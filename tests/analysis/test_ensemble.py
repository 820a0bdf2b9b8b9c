"""One pairing serves scores, states and spread, so a series of two agrees with the comparison of the pair."""

from dataclasses import replace

import numpy as np
import pytest

from melo_core import MeloError, compare, compare_states, read
from melo_core.analysis.families import Families
from melo_core.base.options import Options
from melo_core.structure.trajectory import Trajectory
from tests import reference
from tests.models import adk, built, edited, labelled, moved, only

SCORES = ("melo", "vss", "sps", "vss_unwrapped", "rmsd")


def shared_pairs():
    cases = reference.table("cases/cases.tsv")
    pairs = [(f"cases/{row['case']}", row["a"], row["b"]) for row in cases]
    for row in reference.table("reports/cases.tsv"):
        command, a, b = row["command"].split()[1:4]
        if command == "compare" and a != b:
            pairs.append((f"reports/{row['name']}", a, b))
    return [pytest.param(pair, id=pair[0]) for pair in pairs]


def case(name):
    return [read(reference.shared("cases") / name / file) for file in ("one.pdb.gz", "two.pdb.gz")]


def clusters_of(series):
    return [frame.cluster for frame in series.frames]


def assert_agrees_with_compare(first, second):
    series, result = compare_states([first, second]), compare(second, first)
    assert len(series.clusters) == (2 if result.changed else 1)
    scores = [getattr(series.frames[1], name) for name in SCORES]
    assert scores == pytest.approx([getattr(result, name) for name in SCORES], abs=1e-9)
    if result.rmsd < 0.1:
        assert np.nanmax(series.rmsf) < 0.5


@pytest.mark.slow
@pytest.mark.parametrize("pair", reference.cases(shared_pairs))
def test_two_structures_agree_with_their_comparison_in_both_orders(pair):
    folder, *files = pair
    try:
        a, b = (read(reference.shared(folder) / file) for file in files)
        compare(a, b)
    except MeloError:
        assert folder in ("reports/binary_cif", "reports/image_after_fit")  # a refusal is their right answer
        return
    assert_agrees_with_compare(a, b)
    assert_agrees_with_compare(b, a)


@pytest.mark.parametrize("order", [(0, 0, 1), (0, 1, 0), (1, 0, 0)])
def test_members_share_one_choice_of_images(order):
    proteins = case("symmetry_mate")
    series = compare_states([replace(proteins[k], name=f"m{number}") for number, k in enumerate(order)])
    assert clusters_of(series) == [1, 1, 1]
    assert np.nanmax(series.rmsf) < 0.01


@pytest.mark.parametrize("second", ["open", "closed"])
def test_the_copy_that_differs_stands_for_every_member(second):
    """With more members than are compared pair by pair, so that the distances must show it."""
    kinds = [second] * 3 + ["closed" if second == "open" else "open"] * 2
    tables = [only(labelled([adk(), moved(adk(kind), shift=(90, 0, 0))]), "CA") for kind in kinds]
    series = compare_states([built(table, f"m{number}") for number, table in enumerate(tables)])
    assert clusters_of(series) == [1, 1, 1, 2, 2]
    assert np.isnan(series.rmsf[:214]).all()
    assert series.rmsf[214 + 145] > 5


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (1, 2, 0)])
def test_copies_that_pack_in_other_ways_add_no_spread(order):
    """The two copies of 4ake touch, so that against itself it is one complex, and against the others it is not."""
    atoms, cell = reference.protein("4ake").atoms, reference.protein("4ake").cell
    repacked = [moved(atoms, turn=(0, 90 * number, 0), shift=(0, 0, 150 * number)).xyz for number in range(3)]
    tables = {number: edited(atoms, atoms.chain == "B", xyz=repacked[number]) for number in order}
    series = compare_states([replace(built(table, f"m{number}"), cell=cell) for number, table in tables.items()])
    assert len(series.clusters) == 1
    assert np.nanmax(series.rmsf) < 0.01


def test_the_frames_of_overlapping_chains_score_as_their_pairs():
    a, b = (reference.report("overlapping_chains", file) for file in ("a.pdb.gz", "b.pdb.gz"))
    for protein, target in ((a, b), (b, a)):
        frame = protein.with_coordinates(protein.atoms.xyz.astype(np.float32).astype(float))  # as in trajectory files
        trajectory = Trajectory(frame, ["frame"], lambda _, frame=frame: (frame.atoms.xyz, None))
        assert compare_states(trajectory, target).frames[0].vss == pytest.approx(compare(frame, target).vss)


def test_an_ensemble_takes_streamed_frames_and_knows_their_runs():
    open_, closed = (built(only(adk(state), "CA"), state) for state in ("open", "closed"))
    families = Families(lambda _: pytest.fail("no member is read again"), Options())
    run = families.add_run(open_)
    for number in range(3):
        run.add(number, open_.ca + number)
    families.add_run(closed).add(5)
    (ensemble,) = families.ensembles
    assert (ensemble.numbers.tolist(), ensemble.runs.tolist()) == ([0, 1, 2, 5], [0, 0, 0, 1])
    np.testing.assert_allclose(ensemble.traces.ca, [open_.ca, open_.ca + 1, open_.ca + 2, closed.ca], atol=1e-4)
