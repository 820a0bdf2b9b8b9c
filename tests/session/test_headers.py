"""What a file declares counts in a viewer as it does in the shell."""

from dataclasses import replace

import numpy as np
import pytest

import melo_core
from melo_core import MeloError
from melo_core.session.commands import Action
from melo_core.session.headers import with_header
from melo_core.structure.header import SCORED_COPY
from tests import models
from tests.memory_viewer import MemoryViewer
from tests.session.support import PLDDT, predicted_file


def test_declared_plddt_goes_to_a_moved_part_of_the_model(tmp_path):
    part = models.built(models.moved(models.without(models.adk(), (1, 20)), turn=(0, 0, 60), shift=(20, 0, 0)))
    assert with_header(part, predicted_file(tmp_path), 1).plddt.tolist() == PLDDT[20:].tolist()


@pytest.mark.parametrize("atoms", [models.adk("closed"), replace(models.adk(), number=models.adk().number + 1)])
def test_it_does_not_go_to_another_model_or_to_renumbered_residues(tmp_path, atoms):
    assert not with_header(models.built(atoms), predicted_file(tmp_path), 1).header.plddt


@pytest.mark.parametrize("content", [None, b"", b"\x1f\x8b broken", b"data_x\n_ma_qa_metric_local.id 1"])
def test_a_file_that_is_gone_or_damaged_says_nothing(tmp_path, content):
    file = tmp_path / "model.cif"
    if content is not None:
        file.write_bytes(content)
    header = with_header(models.built(models.adk()), file, 1).header
    assert (header.file, header.plddt, header.holds_scores) == (file, {}, False)


def test_the_scores_in_a_copy_of_ours_are_not_taken_for_plddt(tmp_path):
    radius = np.linalg.norm(models.built(models.adk()).ca, axis=1)[models.adk().number - 1]
    atoms, file = models.edited(models.adk(), b_factor=100 - 2 * radius), tmp_path / "copy.pdb"
    file.write_text(f"TITLE     {SCORED_COPY} sps\n{models.pdb_text(atoms)}")
    assert models.built(atoms).plddt is not None
    assert with_header(models.built(atoms), file, 1).plddt is melo_core.read(file).plddt is None


def test_no_output_replaces_the_file_of_an_object(tmp_path):
    viewer = MemoryViewer(open=[models.built(models.adk())])
    viewer.objects["open"].file = file = tmp_path / "open.png"
    file.write_text("mine")
    viewer.run(Action("compare", ("open:1-40", "open:1-40")))
    with pytest.raises(MeloError):
        viewer.run(Action("figure", (file,)))
    assert file.read_text() == "mine"
