"""Two groups: what is found, what is not claimed, and what counts as a unit."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import melo_core
from benchmarks.simulated import kinase, run, shifted, structure, wandering
from melo_core import MeloError, contrast
from melo_core.cli import main
from melo_core.ensembles.inference import Measure, find_differences, summarise
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from melo_core.export import save_results
from melo_core.structure import Cell
from melo_core.structure.experiment import Experiment
from melo_core.structure.header import Header

from .. import reference


def structures(start, count=5, **more):
    return [structure(seed, **more) for seed in range(start, start + count)]


@pytest.fixture(scope="module")
def planted():
    second = [shifted(each, 92, 99, np.array([1.5, 0, 0])) for each in structures(10)]
    return contrast(structures(0), second, names=("apo", "holo"))


def test_a_planted_shift_leads_with_its_size(planted):
    found = planted.findings[0]
    assert planted.changed and planted.headline.startswith("In 5 holo against 5 apo structures, helix A:92-99 moves")
    assert found.kind == "shift" and found.interval[0] < 1.5 < found.interval[1]
    assert np.mean(found.values[5:]) - np.mean(found.values[:5]) == pytest.approx(found.size)
    assert [each.residue for each in planted.residues if each.supported] == [f"A:{k}" for k in range(92, 100)]


def test_a_contrast_is_saved_and_read_back(planted):
    record = json.loads(json.dumps(planted.to_dict(), allow_nan=False))
    assert melo_core.Contrast.from_dict(record).to_dict() == record


@pytest.mark.slow
def test_the_saved_folder(planted, tmp_path):
    files = {file.name for file in save_results(planted, tmp_path)}
    assert {
        "report.html",
        "residues.csv",
        "contacts.csv",
        "shift_map.png",
        "distributions.svg",
        "structure_a.pdb",
    } <= files
    assert melo_core.load(tmp_path).headline == planted.headline


def test_like_groups_say_what_could_have_shown():
    result = contrast(structures(0), structures(10))
    assert not result.changed and not result.findings
    assert "would have shown" in result.headline and 0.3 < result.detectable < 1.5


def test_a_hinge_is_found_with_three_runs_a_side():
    result = contrast(
        [run(k, 12) for k in range(3)], [run(k, 12, turn=15) for k in range(3, 6)], regions={"lid": "119-160"}
    )
    found = result.findings[0]
    assert (found.kind, found.name, result.design) == ("turn", "lid", "replicates")
    assert found.interval[0] < 15 < found.interval[1]


def test_one_run_a_side_finds_a_loose_stretch_and_says_what_it_lacks():
    result = contrast(run(0, 100, 0.5), run(1, 100, 0.5, loose=range(70, 78)))
    found = next(each for each in result.findings if each.kind == "flexibility")
    assert "A:74" in found.residues and found.size > 0
    assert "no replicates" in result.headline


def test_one_structure_is_judged_by_the_frames_of_a_run_and_not_by_their_mean():
    assert not contrast(run(0, 60, 0.5), structure(1)).changed
    assert contrast(run(0, 60, 0.5), structure(1, turn=40)).changed


def test_too_little_data_claims_nothing():
    result = contrast(ADK_OPEN, ADK_CLOSED)
    assert not result.changed and "too few" in result.headline
    assert result.findings[0].kind == "turn" and not any(each.confident or each.p for each in result.findings)


def test_models_of_one_entry_count_once():
    def models(name, group):
        return [(f"{name} model {k}", lambda each=each: each) for k, each in enumerate(group, start=1)]

    result = contrast(models("one", structures(0)), models("other", structures(10, turn=30)))
    assert [each.frames for each in result.members] == [5, 5] and not result.changed


def test_a_bad_member_is_listed_and_the_rest_go_on(tmp_path):
    (tmp_path / "empty.pdb").write_text("END\n")
    first = [reference.protein("1ubq"), *structures(0, 3), tmp_path / "empty.pdb", replace(structure(0), name="again")]
    result = contrast(first, structures(10, 3))
    assert {name for name, _ in result.left_out} == {"1ubq", "empty", "again"} and len(result.members) == 6


def test_each_bad_pair_of_groups_gets_its_error():
    with pytest.raises(MeloError, match="is empty"):
        contrast([], structures(0, 2))
    with pytest.raises(MeloError, match="structure1 is in both groups"):
        contrast(structures(0, 2), structures(1, 2))
    with pytest.raises(MeloError, match="unrelated"):
        contrast(structures(0, 2), reference.protein("1ubq"))


def test_what_else_parts_the_groups_is_said():
    def crystals(group, edge, resolution):
        cell = Cell(edge, 70, 80, 90, 90, 90, "P 21 21 21")
        return [
            replace(each, cell=cell, header=Header(parse_experiment=lambda: Experiment("", "X-RAY", resolution)))
            for each in group
        ]

    first, second = crystals(structures(0, 3), 60, 1.5), structures(10, 3, turn=40)
    assert contrast(first, crystals(second, 61, 1.6)).confounders == ()
    assert "also differ in crystal form and resolution" in contrast(first, crystals(second, 50, 2.8)).headline


def test_contacts_are_those_of_all_pairs_of_atoms():
    frames = run(0, 4)
    protein, counts = kinase(), np.zeros((len(kinase()),) * 2)
    for xyz in (frames.frame(k).heavy.xyz for k in range(4)):
        touches = np.zeros(counts.shape, bool)
        touches[tuple(protein.heavy.residue[each] for each in np.nonzero(cdist(xyz, xyz) <= 4.5))] = True
        counts += np.triu(touches, 3) / 4
    expected = {(protein.labels[i], protein.labels[j]): counts[i, j] for i, j in zip(*np.nonzero(counts), strict=True)}
    assert {
        (each.residue, each.what): each.first for each in contrast(frames, run(1, 4)).contacts if each.first
    } == expected


@pytest.mark.parametrize(("units", "frames"), [(2, 200), (6, 20), (10, 1)])
def test_false_alarms_are_rare_among_many_slow_features(units, frames):
    random, alarms, is_second = np.random.default_rng(0), 0, np.arange(units) % 2 == 1
    for _ in range(40):
        series = [wandering(random, 50, frames, 50, 1) for _ in range(units)]
        summaries = [summarise(np.array_split(each, min(frames, 20)), frames > 1) for each in series]
        outcome = find_differences({"all": Measure.of(summaries, 1, 0.01)}, is_second, np.full(units, frames > 1))
        alarms += outcome["all"].supported.any()
    assert alarms <= 2


@pytest.mark.filterwarnings("ignore")
def test_the_ligand_of_a_run_has_contacts():
    analysis = pytest.importorskip("MDAnalysis")

    def universe(seed, away):
        loaded = analysis.Universe(str(reference.structure("1ake")), to_guess=())
        atoms = loaded.select_atoms("chainID A and not resname HOH and not altloc B")
        frames = atoms.positions + np.random.default_rng(seed).normal(0, 0.05, (4, len(atoms), 3))
        frames[:, atoms.resnames == "AP5"] += away
        return analysis.Merge(atoms).load_new(frames.astype(np.float32), order="fac")

    result = contrast(universe(0, 60), universe(1, 0))
    (row,) = (each for each in result.contacts if (each.residue, each.what) == ("A:13", "ligand"))  # the P-loop's Lys
    assert (row.first, row.second) == (0, 1)


def test_the_shell(capsys):
    assert main(["contrast", str(ADK_OPEN), "--against", str(ADK_CLOSED), "--names", "open,closed", "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert (record["kind"], record["changed"], record["names"]) == ("contrast", False, ["open", "closed"])
