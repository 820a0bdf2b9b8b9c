"""pLDDT is told from B-factors."""

from dataclasses import replace

import numpy as np
import pytest

from tests.models import adk, built, edited, joined, mmcif_text, molecule, read_text, without
from tests.reference import protein, shared


@pytest.mark.parametrize("scale", [1, 0.01])
def test_a_predicted_model_on_either_scale(scale):
    model = protein("2oug_af2model")
    found = built(replace(model.atoms, b_factor=model.atoms.b_factor * scale))
    np.testing.assert_allclose(found.plddt, model.atoms.b_factor[model.atoms.name == "CA"], atol=0.01)


@pytest.mark.slow
def test_no_experimental_structure_has_plddt():
    names = [path.name for path in shared("structures").glob("*.gz")]
    assert [name for name in names if protein(name).plddt is not None] == ["2oug_af2model.pdb.gz"]


RADIUS = np.linalg.norm(built(adk()).ca, axis=1)[adk().number - 1]


@pytest.mark.parametrize(
    ("values", "is_plddt"),
    [(100 - 2 * RADIUS, True), (20 + 2 * RADIUS, False), (RADIUS < 20, False), (90, False), (130 - 2 * RADIUS, False)],
    ids=["high in the core", "high at the surface", "a mask", "constant", "over 100"],
)
def test_values_by_residue(values, is_plddt):
    assert (built(edited(adk(), b_factor=values)).plddt is not None) == is_plddt


DOUBTFUL = (40 + 8 * np.sin(adk().number / 3)).round(2)  # no higher in the core, and nowhere 50


def test_a_failed_prediction_is_told_from_a_measured_structure_by_being_complete():
    model = edited(adk(), b_factor=DOUBTFUL)
    np.testing.assert_allclose(built(model).plddt, DOUBTFUL[adk().name == "CA"], atol=0.01)
    assert built(without(model, (70, 75))).plddt is None
    assert built(joined(model, molecule("HOH", ["O"], (40, 0, 0)))).plddt is None


@pytest.mark.parametrize("scale", [1, 0.01])
def test_modelcif_declares_it_by_label_columns_beside_other_metrics(scale, tmp_path):
    values = DOUBTFUL[adk().name == "CA"]
    tables = [
        "loop_\n_ma_qa_metric.id\n_ma_qa_metric.name\n_ma_qa_metric.type\n1 error distance\n2 conf 'pLDDT in [0,1]'\n#",
        "loop_",
        *(
            f"_ma_qa_metric_local.{tag}"
            for tag in ("model_id", "label_asym_id", "label_seq_id", "metric_id", "metric_value")
        ),
        *(f"1 A {k} 2 {value * scale:.4f}\n1 A {k} 1 3.5" for k, value in enumerate(values, start=1)),
    ]
    atoms = mmcif_text(adk(), B_iso_or_equiv=1, auth_asym_id="X", auth_seq_id=adk().number + 100)
    np.testing.assert_allclose(read_text(tmp_path, atoms + "\n".join(tables)).plddt, values, atol=0.01)
