"""The files that PyMOL's commands write cost the user none, and load as they should."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pytest

import melo_core
from melo_core import MeloError
from melo_core.base.writing import new_files
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from melo_core.export.structures import write_structures
from tests.models import moved
from tests.pymol_plugin.support import IN_PYMOL, apart, cmd
from tests.reference import protein, structure

pytestmark = IN_PYMOL


def test_a_morph_replaces_an_earlier_morph_and_no_other_structure(tmp_path):
    mine, morph = tmp_path / "mine.pdb", tmp_path / "lid.pdb"
    mine.write_bytes(text := gzip.decompress(structure("4ake").read_bytes()))
    cmd.load(str(mine))
    cmd.melo("mine", "closed")
    with pytest.raises(MeloError, match="no morph of MELO's"):
        cmd.melo_morph(3, str(mine))
    assert mine.read_bytes() == text
    for frames in (3, 2):
        cmd.melo_morph(frames, str(morph))
        assert morph.read_text().count("ENDMDL") == frames


def test_a_file_that_was_named_to_melo_stays_an_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cmd.melo("open", "closed")
    cmd.melo_morph(2, "lid.pdb")
    cmd.melo("lid.pdb", "closed")
    cmd.melo("open", "closed")
    monkeypatch.chdir(tmp_path.parent)
    with pytest.raises(MeloError, match="is an input"):
        cmd.melo_morph(3, str(tmp_path / "lid.pdb"))


def test_a_save_keeps_the_structures_that_it_was_read_from(tmp_path):
    with new_files(tmp_path) as draft:
        names = [Path(shutil.copy(each, draft)).name for each in (ADK_OPEN, ADK_CLOSED)]
    cmd.melo(*(str(tmp_path / name) for name in names))
    with pytest.raises(MeloError, match="is an input"):
        cmd.melo_save(str(tmp_path))
    assert all((tmp_path / name).exists() for name in names)


def test_a_figure_is_replaced_only_by_a_whole_one_and_never_if_read_only(tmp_path, monkeypatch):
    path = tmp_path / "lid.png"
    cmd.melo("open", "closed")
    for width in (100, 120):
        cmd.melo_figure(str(path), width)
    whole = path.read_bytes()
    monkeypatch.setattr(cmd, "png", lambda file, **_: Path(file).write_bytes(whole[:-200]))
    with pytest.raises(MeloError, match="unfinished"):
        cmd.melo_figure(str(path), 100)
    path.chmod(0o444)
    with pytest.raises(MeloError, match="read-only"):
        cmd.melo_figure(str(path), 100)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [whole]


def mates(name):
    cmd.symexp(f"{name}_mate", name, name, 4)
    return cmd.count_atoms(f"{name} within 4 of ?{name}_mate*")


@pytest.mark.parametrize("suffix", ["pdb", "cif"])
def test_copies_in_a_frame_of_their_own_load_superposed_and_with_the_right_mates(suffix, tmp_path):
    second = protein("4hhb")
    first = second.with_coordinates(moved(second.atoms, (0, 40, 0)).xyz)
    write_structures(melo_core.compare(first, second), tmp_path, "sps")
    cmd.load(str(structure("4hhb")), "given")
    for side in "ab":
        cmd.load(str(tmp_path / f"structure_{side}.{suffix}"), f"copy_{side}")
    assert apart("copy_a", "copy_b") < 0.02
    assert mates("copy_a") == 0
    assert mates("copy_b") == pytest.approx(mates("given"), rel=0.02)


@pytest.mark.parametrize("suffix", ["pdb", "cif"])
def test_the_copy_of_an_object_has_the_bonds_of_the_object(suffix, tmp_path):
    def bonds(name):
        model = cmd.get_model(f"{name} and not hydro")
        labels = np.array([f"{atom.chain}{atom.resi} {atom.name}" for atom in model.atom])
        return {frozenset(labels[bond.index]) for bond in model.bond}

    cmd.load(str(structure("1hvr")), "given")
    write_structures(cmd.melo("given and chain A", "given and chain B", transform=0), tmp_path, "sps")
    cmd.load(str(tmp_path / f"structure_a.{suffix}"), "saved")
    assert bonds("saved") == bonds("given")
