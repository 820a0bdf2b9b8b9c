"""Trajectories through MDAnalysis, on the files of MDAnalysisTests."""

import numpy as np
import pytest

from melo_core import compare, progress
from melo_core.examples import ADK_OPEN
from melo_core.results.states import compare_states
from melo_core.structure.trajectory import from_universe
from tests.cli.support import melo
from tests.models import refusal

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
    assert (len(series.clusters), np.count_nonzero(np.diff(values(series, "cluster")))) == (2, 1)
    assert ":117-164 is turned by" in series.headline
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
    assert "is a topology" in refusal(compare_states, [data.PSF, ADK_OPEN])
    assert "no protein" in refusal(compare_states, data.DCD_TRICLINIC, topology=data.PSF_TRICLINIC)
