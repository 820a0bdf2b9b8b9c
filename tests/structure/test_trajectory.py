"""Trajectories through MDAnalysis, on the files of MDAnalysisTests."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from melo_core import compare, compare_states
from melo_core.base import progress
from melo_core.examples import ADK_OPEN
from melo_core.structure.trajectory import from_universe
from tests.cli.support import melo
from tests.models import refusal
from tests.reference import shared, structure

MDAnalysis = pytest.importorskip("MDAnalysis")
data = pytest.importorskip("MDAnalysisTests.datafiles")

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]


def values(series, name):
    return np.array([getattr(frame, name) for frame in series.frames], dtype=float)


def written(path, universe, frames, change=lambda xyz, _: xyz, box=None):
    with MDAnalysis.Writer(str(path), len(universe.atoms)) as writer:
        for number, _ in enumerate(universe.trajectory[frames]):
            universe.atoms.positions, universe.dimensions = change(universe.atoms.positions, number), box
            writer.write(universe.atoms)
    return path


@pytest.fixture(scope="module")
def opening():
    return MDAnalysis.Universe(data.PSF, data.DCD)


def test_the_transition_of_adenylate_kinase(opening):
    opening.trajectory[7]
    series = compare_states(opening, jobs=1)
    assert opening.trajectory.ts.frame == 7
    assert len(series.clusters) == 1
    assert series.headline.startswith("A smooth motion") and "the part 117-164 turns" in series.headline
    assert series.frames[-1].turns[0] == pytest.approx(50, abs=3)

    from MDAnalysis.analysis import rms

    expected = rms.RMSD(opening, select="name CA", ref_frame=0).run().results.rmsd[:, 2]
    np.testing.assert_allclose(values(series, "rmsd"), expected, atol=1e-3)


def test_frames_have_the_scores_of_their_pair_comparisons_on_any_number_of_cores(opening):
    frames = from_universe(opening).take(range(0, 98, 3))
    alone, shared = (compare_states(frames, ADK_OPEN, jobs=jobs) for jobs in (1, 2))
    assert alone.frames == shared.frames
    np.testing.assert_array_equal(alone.mean_c, shared.mean_c)
    target = compare_states(frames.take(range(0, 33, 8)))
    results = [compare(frames.frame(index), frames.frame(0)) for index in range(0, 33, 8)]
    for name in ("vss", "sps", "vss_unwrapped", "rmsd"):
        assert values(target, name) == pytest.approx([getattr(result, name) for result in results], abs=1e-6)
    np.testing.assert_allclose(target.mean_c, np.mean([result.c for result in results[1:]], axis=0), atol=1e-6)


@pytest.mark.parametrize("suffix", ["xtc", "trr", "dcd", "nc"])
def test_wrapped_frames_score_as_whole_ones(opening, tmp_path, suffix):
    def wrapped(xyz, number):
        return (xyz + 17.0 * number) % 80

    path = written(tmp_path / f"wrapped.{suffix}", opening, slice(0, 98, 30), wrapped, [80, 80, 80, 90, 90, 90])
    series, expected = compare_states(path, topology=data.PSF), compare_states(opening, stride=30)
    for name in ("vss", "sps", "rmsd"):
        np.testing.assert_allclose(values(series, name), values(expected, name), atol=0.02)


@pytest.mark.parametrize(("topology", "frames"), [("GRO", "XTC"), ("TPR", "TRR"), ("PDB", "XTC")])
def test_a_solvated_protein_that_crosses_a_triclinic_box(topology, frames):
    series = compare_states(getattr(data, frames), topology=getattr(data, topology))
    assert len(series.labels) == 214
    assert 1 < values(series, "rmsd").max() < 3  # as wrapped, they are over 10 Å apart
    assert values(series, "time") == pytest.approx(100 * np.arange(10), abs=0.01)


def test_a_dimer_whose_subunits_are_wrapped_apart_does_not_move(tmp_path):
    def wrapped(xyz, number):
        return (xyz + 13.0 * number) % 90

    dimer = MDAnalysis.Universe(data.CONECT)  # HIV protease
    dimer.load_new(np.repeat(dimer.atoms.positions[None], 6, axis=0))
    path = written(tmp_path / "dimer.dcd", dimer, slice(None), wrapped, [90] * 6)
    series = compare_states(path, data.CONECT, topology=data.CONECT)
    assert np.isfinite(series.rmsf).sum() > 190
    assert values(series, "rmsd").max() < 0.01


@pytest.mark.parametrize(
    ("case", "frames", "topology"),
    [
        ("trajectory_gap", "b.xtc", "a.pdb.gz"),
        ("trajectory_no_box", "b.dcd", "a.pdb.gz"),
        ("homodimer_gro", "b.xtc", "a.gro.gz"),
    ],
)
def test_reported_runs_of_one_shape_have_one_state(case, frames, topology):
    folder = shared("reports") / case
    series = compare_states(folder / frames, topology=folder / topology)
    assert values(series, "rmsd").max() < 0.15
    assert np.isnan(values(series, "time")).all()  # none of these files has times


def test_a_crystals_cell_tears_no_complex_apart(tmp_path):
    crystal = MDAnalysis.Universe(str(structure("4hhb")))
    path = written(tmp_path / "crystal.dcd", crystal, slice(1), box=crystal.dimensions)
    assert compare_states(path, structure("4hhb"), topology=structure("4hhb")).frames[0].rmsd < 0.01


def test_a_run_that_starts_with_a_frame_in_doubt_keeps_the_others(opening, tmp_path):
    def cut(xyz, number):
        xyz[opening.select_atoms("resid 23 and name NZ").ix] += 80 * (number == 0)
        return xyz

    series = compare_states(written(tmp_path / "run.dcd", opening, slice(3), cut), topology=data.PSF)
    assert ["periodic box" in frame.error for frame in series.frames] == [True, False, False]


def test_a_run_that_is_apart_in_every_fitted_frame_is_checked_against_its_topology(tmp_path):
    def apart(xyz, number):
        angle = 0.5 + number / 2
        xyz[dimer.select_atoms("chainID B").ix] += 90 * np.array([np.cos(angle), np.sin(angle), 0])
        return xyz

    dimer = MDAnalysis.Universe(data.CONECT)
    dimer.load_new(np.repeat(dimer.atoms.positions[None], 2, axis=0))
    path = written(tmp_path / "fitted.dcd", dimer, slice(None), apart, [90] * 6)
    assert "periodic box" in refusal(compare_states, path, topology=data.CONECT)


def test_a_topology_in_another_order_is_refused(tmp_path):
    folder = shared("reports/topology_order")
    assert "N-CA is 1.0 Å, CA-C 2.1 Å" in refusal(compare_states, folder / "b.xtc", topology=folder / "a.pdb.gz")

    lysozyme = MDAnalysis.Universe(str(structure("1aki")))
    is_last = np.isin(lysozyme.atoms.names, ["C", "O"])  # as GROMACS orders a residue
    order = np.lexsort((is_last, lysozyme.atoms.resindices))
    path = written(tmp_path / "run.dcd", lysozyme, [0, 0], lambda xyz, _: xyz[order])
    assert "topology does not fit" in refusal(compare_states, path, topology=structure("1aki"))


@pytest.mark.parametrize(("name", "padding"), [("TPR2024", b""), ("TPR510", b"\0\0\0")])
def test_a_tpr_keeps_its_residue_numbers(tmp_path, name, padding):
    """In the file each residue is a name, a number and an insertion code; 150 is added to lysozyme's 129 numbers."""
    content, size = bytearray(Path(getattr(data, name)).read_bytes()), 9 + len(padding)
    record = b"....\0\0\0%c" + padding + b" "
    start = re.search(b"".join(record % number for number in (1, 2, 3, 4)), content, re.DOTALL).start()
    for index in range(129):
        content[start + size * index + 4 : start + size * index + 8] = (151 + index).to_bytes(4, "big")
    (tmp_path / "run.tpr").write_bytes(content)
    universe = MDAnalysis.Universe(str(tmp_path / "run.tpr"))
    universe.load_new(np.stack([MDAnalysis.Universe(data.TPR2024).atoms.positions] * 2))
    series = compare_states(universe)
    assert [label.split(":")[1] for label in series.labels] == list(map(str, range(151, 280)))
    assert not series.notes


@pytest.mark.parametrize(("topology", "frames"), [("TPR", "XTC"), ("PRM7", "NCDFtruncoct")])
def test_a_topology_without_the_original_numbers_gets_a_note(topology, frames):
    series = compare_states(getattr(data, frames), topology=getattr(data, topology), stride=2)
    assert sum("numbered from 1" in note for note in series.notes) == 1


def test_times_are_given_only_where_the_file_has_them(opening):
    def first_times(universe):
        return [frame.time for frame in compare_states(from_universe(universe).take(range(2))).frames]

    assert first_times(opening) == pytest.approx([1, 2], abs=1e-4)
    copy = MDAnalysis.Universe(data.PSF, opening.trajectory.timeseries(order="fac")[:2])
    assert first_times(copy) == [None, None]
    assert first_times(copy.load_new(copy.trajectory.coordinate_array, dt=20)) == [0, 20]


@pytest.mark.parametrize("name", ["XTC", "TRR"])
def test_reading_leaves_no_file_behind(tmp_path, name):
    path = Path(shutil.copy(getattr(data, name), tmp_path))
    compare_states(path, topology=data.GRO, stride=5)
    assert list(tmp_path.iterdir()) == [path]


def test_amber_files():
    from MDAnalysis.analysis import rms

    universe = MDAnalysis.Universe(data.PRM7, data.NCDFtruncoct)
    expected = rms.RMSD(universe, select="name CA").run().results.rmsd[:, 2]
    series = compare_states(data.NCDFtruncoct, topology=data.PRM7)
    np.testing.assert_allclose(values(series, "rmsd"), expected, atol=1e-3)


def test_an_atom_group_chooses_what_is_compared(opening):
    series = compare_states(opening.select_atoms("resid 122:159"), stride=40)
    assert np.flatnonzero(np.isfinite(series.rmsf)).tolist() == list(range(121, 159))
    assert len(series.clusters) == 1


def test_the_shell_takes_the_topology_beside_two_runs(capsys):
    status, said, _ = melo(capsys, "states", data.PSF, data.DCD, data.DCD2, "--stride", 25)
    assert (status, "8 frames against adk_dims frame 1" in said, "adk_dims2 frame 3 " in said) == (0, True, True)


def test_a_damaged_frame_is_listed(opening, tmp_path):
    path = written(tmp_path / "run.dcd", opening, slice(0, 4), lambda xyz, number: xyz * (np.nan if number == 2 else 1))
    series = compare_states(path, topology=data.PSF)
    assert [frame.cluster for frame in series.frames] == [1, 1, None, 1]
    assert "damaged" in series.frames[2].error


def test_progress_rises_and_can_cancel(opening):
    seen = []

    def listener(_, done):
        seen.extend([done] * (done is not None))
        if done and done > 0.5:
            raise progress.Cancelled

    with progress.reported_to(listener), pytest.raises(progress.Cancelled):
        compare_states(opening, jobs=2)
    assert seen == sorted(seen)


def test_bad_trajectories_get_one_line(tmp_path):
    (tmp_path / "empty.xtc").touch()
    assert "name its topology" in refusal(compare_states, data.XTC)
    assert "same number of atoms" in refusal(compare_states, data.DCD, topology=data.GRO)
    assert "empty.xtc" in refusal(compare_states, tmp_path / "empty.xtc", topology=data.PSF)
    (tmp_path / "topol.top").write_text('; made by pdb2gmx\n#include "amber99.ff/forcefield.itp"\n[ system ]\n')
    assert "GROMACS .top" in refusal(compare_states, data.XTC, topology=tmp_path / "topol.top")
    assert "is a topology" in refusal(compare_states, [data.PSF, ADK_OPEN])
    assert "no protein" in refusal(compare_states, data.DCD_TRICLINIC, topology=data.PSF_TRICLINIC)
