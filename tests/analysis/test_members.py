"""What the members of a series hold, where they stand out and what goes with their states, known by construction."""

import shutil
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.stats import fisher_exact

import melo_core
from benchmarks.simulated import run as simulated_run
from melo_core.analysis import frames as streaming
from melo_core.analysis.associations import Facts, features_of, find_associations
from melo_core.api import Series
from melo_core.report import as_text
from melo_core.structure.trajectory import Trajectory
from tests.models import adk, built, edited, joined, molecule, refusal
from tests.reference import protein, shared, table


def at_side_chain(atoms, number, name, apart):
    """A place so far beyond that atom, straight out from its residue's Cα."""
    tip, ca = (atoms.xyz[(atoms.number == number) & (atoms.name == each)][0] for each in (name, "CA"))
    return tip + apart * (tip - ca) / np.linalg.norm(tip - ca)


def noisy(atoms, seed):
    return replace(atoms, xyz=atoms.xyz + np.random.default_rng(seed).normal(0, 0.03, atoms.xyz.shape))


def holding(atoms, name="LIG", at=(123, "NH1", 3.0), names=("C1", "C2", "O3", "C4")):
    return joined(atoms, molecule(name, list(names), at_side_chain(atoms, *at)))


def test_a_mutant_is_named_and_stands_out_where_it_was_moved():
    members = [noisy(adk(), seed) for seed in range(8)]
    members[5] = edited(members[5], members[5].number == 102, residue_name="LYS")
    members[5].xyz[members[5].number == 103] += [0.8, 0, 0]
    series = melo_core.compare_states([built(each, f"m{k}") for k, each in enumerate(members)])
    assert [frame.mutations for frame in series.frames] == [()] * 5 + [("N102K",)] + [()] * 2
    departure = series.frames[5].departure
    assert (departure.residue, departure.at_mutation, departure.shift) == ("A:103", True, pytest.approx(0.8, abs=0.15))
    assert departure.z > 3 * max(frame.departure.z for frame in series.frames if not frame.mutations)
    assert "m5 differs most from the rest, at Val103" in series.headline


def test_the_ligand_that_goes_with_a_state_is_named_and_is_stored():
    members = [noisy(adk("open"), k) for k in range(7)] + [
        holding(noisy(adk("closed"), k), "GNP" if k % 2 else "GTP") for k in range(6)
    ]
    series = melo_core.compare_states([built(each, f"m{k}") for k, each in enumerate(members)])
    found = next(each for each in series.associations if each.cluster == 2)
    assert found.text.startswith("All 6 members of state 2 hold GNP or GTP, and none of the 7 of state 1")
    assert fisher_exact([[6, 0], [0, 7]], "greater").pvalue <= found.p < 0.01
    loaded = Series.from_dict(series.to_dict())
    assert (loaded.frames, loaded.sites, loaded.associations) == (series.frames, series.sites, series.associations)


def test_features_that_are_dealt_at_random_seldom_go_with_a_state():
    random, alarms = np.random.default_rng(0), 0
    for _ in range(200):
        facts = [
            Facts([f"L{k}" for k in range(30) if random.random() < 0.4], (), (), (), "", "", None) for _ in range(24)
        ]
        alarms += bool(find_associations(features_of(facts), np.repeat([1, 2], 12)))
    assert alarms <= 0.05 * 200


@pytest.mark.slow
@pytest.mark.parametrize("keeps_links", [True, False])
def test_fragments_are_covalent_as_their_link_records_say_and_share_the_active_site(tmp_path, keeps_links):
    shutil.unpack_archive(shared("stories/fragments.tar.xz"), tmp_path, filter="data")
    for file in () if keeps_links else tmp_path.iterdir():
        lines = file.read_text().splitlines(keepends=True)
        file.write_text("".join(line for line in lines if not line.startswith(("LINK", "CONECT"))))
    series, rows = melo_core.compare_states(tmp_path, jobs=1), table("stories/fragments.tsv")
    frames = {frame.name: frame for frame in series.frames}
    for row in rows:
        compounds = [each for each in frames[row["structure"]].ligands if each.name == "LIG"]
        assert any(each.attached == "A:145" for each in compounds) == (row["link_record"] == "1")
        assert float(row["distance_to_cys145"]) > 5 or 1 in [each.site for each in compounds]
    assert f"{sum(row['link_record'] == '1' for row in rows)} of them covalently bound to Cys145" in series.headline


def test_the_join_between_two_runs_is_no_change_of_state():
    series = melo_core.compare_states([simulated_run(1, 20), simulated_run(2, 20, turn=40)])
    assert [(frame.run, frame.cluster) for frame in series.frames] == [(1, 1)] * 20 + [(2, 2)] * 20
    assert "No run changes its state" in " ".join(series.notes)


def test_a_ligand_is_followed_until_it_leaves():
    bound = built(holding(adk("closed")))
    is_ligand = bound.residue_of_atom < 0

    def read(frame):
        return noisy(bound.atoms, frame).xyz + np.outer(is_ligand, [0, 0, 60 * (frame >= 12)]), None

    series = melo_core.compare_states(Trajectory(bound, [f"frame {k + 1}" for k in range(20)], read))
    assert [frame.ligands[0].site for frame in series.frames] == [1] * 12 + [None] * 8
    assert [frame.ligands[0].shift for frame in series.frames] == pytest.approx([0] * 12 + [60] * 8, abs=0.2)
    assert "LIG A:301 leaves its site at frame 13." in series.headline


@cache
def opening_run():
    files = pytest.importorskip("MDAnalysisTests.datafiles")
    return melo_core.compare_states(files.DCD, topology=files.PSF, stride=2, jobs=1)


@pytest.mark.slow
def test_a_run_that_opens_is_a_motion_that_breaks_the_lids_salt_bridge():
    series = opening_run()
    assert (len(series.clusters), series.switches, series.headline[:15]) == (1, (), "A smooth motion")
    bridge = next(each for each in series.contacts[:10] if each.residues == ("_:36", "_:158"))
    assert (bridge.present[0], bridge.present[-1], bridge.correlation < -0.5) == ("1", "0", True)


def test_a_long_run_measures_no_surface_until_it_is_asked_and_then_has_the_same_numbers(monkeypatch):
    run = simulated_run(3, 8)
    at_once = melo_core.compare_states(run)
    monkeypatch.setattr(streaming, "MOST_EAGER_ATOMS", 0)
    waiting = melo_core.compare_states(run)
    assert "VSS on saving" in as_text(waiting.report())
    assert not waiting.has_local_scores
    assert waiting.frames[5].vss == pytest.approx(melo_core.compare(run.frame(5), run.frame(0)).vss, abs=0.002)
    assert waiting.to_dict() == at_once.to_dict()
    assert waiting.has_local_scores


@pytest.mark.slow
def test_many_unrelated_proteins_are_sent_to_the_scan():
    entries = ("1ubq", "1aki", "1mbn", "4ake", "1cll", "2lao", "1tim", "1hhp")
    members = [replace(protein(entry, "A"), name=f"{entry} {k}") for k in range(3) for entry in entries]
    assert "melo scan" in refusal(melo_core.compare_states, members)


def test_a_stretch_that_only_two_members_resolve_makes_neither_stand_out():
    members = [noisy(adk(), seed) for seed in range(6)]
    members[1].xyz[members[1].number == 76] += [0.8, 0, 0]
    members[2:] = [each.take((each.number < 72) | (each.number > 80)) for each in members[2:]]
    series = melo_core.compare_states([built(each, f"m{k}") for k, each in enumerate(members)])
    assert max(frame.departure.shift for frame in series.frames) < 0.5


def test_one_member_with_a_loose_loop_elsewhere_is_no_smooth_motion():
    members = [edited(noisy(adk(), seed), b_factor=np.full(len(adk()), 20.0)) for seed in range(6)]
    loop = (adk().number >= 126) & (adk().number <= 131)
    members = [edited(each, loop, b_factor=60.0) for each in members]
    members[5].xyz[loop] += [0, 6, 0]
    series = melo_core.compare_states([built(each, f"m{k}") for k, each in enumerate(members)])
    assert series.headline.startswith("1 state, with no distinct groups") and "between the extremes" in series.headline
