"""pLDDT is told from B-factors."""

from dataclasses import replace

import numpy as np
import pytest

from tests.models import adk, built, edited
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
