"""The scores against published values, and against their formulas written out plainly."""

import json
from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.transform import Rotation

from melo_core.scores import on_circle, shift_from
from tests.models import BACKBONE, adk, clean, compared, edited, only, part, without
from tests.reference import protein, rows

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.slow
@pytest.mark.parametrize("row", rows("reference/scores.tsv"))
def test_the_scores_of_the_authors_package(row):
    result = compared(protein(row["a"], row["chains_a"]), protein(row["b"], row["chains_b"]), context="object")
    assert result.vss == pytest.approx(float(row["vss"]), abs=0.015)
    assert result.sps == pytest.approx(float(row["sps_unrounded"]), abs=0.003)


@pytest.mark.parametrize("context", ["auto", "object"])
def test_the_published_vss_of_6byy(context):
    result = compared(protein("6byy", "A,B"), protein("6bz1", "A,B"), context=context)
    assert result.vss == pytest.approx(0.232, abs=0.003)


@pytest.mark.parametrize(("chains", "sps"), [(None, 0.720), ("M", 0.732), ("A,B", 0.549), ("A", 0.358)])
def test_the_published_sps_of_ap2(chains, sps):
    assert compared(protein("2vgl", chains), protein("2xa7", chains)).sps == pytest.approx(sps, abs=0.003)


def test_c_marks_the_helix_that_unfolds_and_not_an_angle_that_wraps():
    result = compared(protein("6byy", "A,B"), protein("6bz1", "A,B"))
    wrapped = result.labels_a == "A:49"
    assert result.c[wrapped] < 0.02 < 0.1 < result.vss_term[wrapped]
    highest = result.labels_a[np.argsort(-result.c)[:5]]
    assert all(80 <= int(label[2:]) <= 90 for label in highest)


def test_angles_that_wrap_are_not_called_a_change_of_secondary_structure():
    results = [compared(protein("1ael", model=model), protein("1ael")) for model in range(2, 11)]
    high = [result for result in results if result.vss >= 0.5]
    assert len(high) == 6
    for result in high:
        assert result.vss_unwrapped < 0.39
        assert result.quadrant in ("Q3", "Q4")
        assert any("±180°" in note for note in result.notes)
        assert "refolding" not in [finding.kind for finding in result.findings]


def test_angles_meet_on_the_circle():
    first, second = [170, -175, 60, 360, 100], [-175, 170, -60, 50, -170]
    assert on_circle(np.array([first, second], float)).tolist() == [[170, 185, 60, 0, 100], [185, 170, -60, 0, 190]]


def test_vss_and_c_follow_their_formulas():
    def one_minus_cos(u, v):
        return 1 - np.dot(u, v) / np.linalg.norm(u) / np.linalg.norm(v)

    result, terms = clean(), []
    for i in range(result.pairs):
        raw, angles, rest = zip(
            *(
                (
                    [d.area[i], d.angles.phi[i], d.angles.psi[i], *d.bond_offsets[i], *d.bond_energies[i]],
                    [d.angles.kappa[i], d.angles.alpha[i], d.angles.phi[i], d.angles.psi[i]],
                    [d.area[i], d.angles.tco[i], *d.bond_energies[i]],
                )
                for d in result.dssp_tables
            ),
            strict=True,
        )
        terms.append(one_minus_cos(*raw) / 4)
        assert result.c[i] == pytest.approx(one_minus_cos(*np.hstack([on_circle(np.array(angles)), rest])) / 2)
    assert result.vss == pytest.approx(1 - (1 - np.mean(terms)) ** 9)


def test_sps_follows_its_formula():
    result = clean()
    shift = np.zeros((result.pairs, result.pairs))
    for i, j in combinations(range(result.pairs), 2):
        before, after = (np.linalg.norm(ca[i] - ca[j]) for ca in (result.ca_a, result.ca_b))
        shift[i, j] = shift[j, i] = abs(before - after) / max(before, after)
    assert result.sps == pytest.approx(1 - (1 - shift[np.triu_indices(result.pairs, 1)].mean()) ** 9)
    np.testing.assert_allclose(result.residue_sps, shift.sum(axis=1) / (result.pairs - 1))
    np.testing.assert_allclose(shift_from(result.ca_a, result.ca_b, np.arange(10))[10:], shift[10:, :10].mean(axis=1))


def deviations(a, b, fitted):
    """Distances after superposing the `fitted` pairs, by SciPy."""
    a, b = a - a[fitted].mean(axis=0), b - b[fitted].mean(axis=0)
    return np.linalg.norm(Rotation.align_vectors(b[fitted], a[fitted])[0].apply(a) - b, axis=1)


def plain_tm_score(a, b, length):
    """A general optimiser, started from the fit of every tenth window."""
    d0 = 1.24 * (length - 15) ** (1 / 3) - 1.8

    def climbed(window):
        x, y = a - a[window].mean(axis=0), b - b[window].mean(axis=0)

        def loss(motion):
            squares = np.sum((Rotation.from_rotvec(motion[:3]).apply(x) + motion[3:] - y) ** 2, axis=1)
            return -np.sum(1 / (1 + squares / d0**2)) / length

        return -minimize(loss, [*Rotation.align_vectors(y[window], x[window])[0].as_rotvec(), 0, 0, 0]).fun

    return max(climbed(slice(start, start + 15)) for start in range(0, len(a) - 14, 10))


def plain_lddt(a, b):
    kept = []
    for i, j in combinations(range(len(a)), 2):
        if (reference := np.linalg.norm(b[i] - b[j])) < 15:
            kept += [abs(np.linalg.norm(a[i] - a[j]) - reference) < limit for limit in (0.5, 1, 2, 4)]
    return np.mean(kept)


CLASSIC_PAIRS = {
    "hinge": clean,
    "part of the second": lambda: compared(part(adk(), 100, 190), adk("closed")),
    "mirror image": lambda: compared(edited(adk(), xyz=-adk().xyz), adk()),
    "calmodulin": lambda: compared(protein("1cll"), protein("1cfd")),
    "fold switch": lambda: compared(protein("2oug"), protein("6c6s")),
}


@pytest.mark.slow
@pytest.mark.parametrize("pair", CLASSIC_PAIRS)
def test_rmsd_tm_score_and_lddt_follow_their_formulas(pair):
    result = CLASSIC_PAIRS[pair]()
    a, b = result.ca_a, result.ca_b
    assert result.rmsd == pytest.approx(np.sqrt(np.mean(deviations(a, b, slice(None)) ** 2)))
    assert result.lddt == pytest.approx(plain_lddt(a, b))
    assert result.tm_score == pytest.approx(plain_tm_score(a, b, len(result.b)), abs=0.002)


def test_identity_and_coverage():
    mutant = edited(without(adk(), (1, 14)), without(adk(), (1, 14)).number % 20 == 0, residue_name="TRP")
    result = compared(mutant, adk("closed"))
    assert (result.identity, result.coverage_a, result.coverage_b) == pytest.approx((190 / 200, 1, 200 / 214))


def straight_chain():
    atoms = only(part(adk(), 1, 30), *BACKBONE)
    return edited(atoms, xyz=np.outer(np.arange(len(atoms)), [1.0, 0, 0]))


ODD_MODELS = {
    "all atoms on a line": straight_chain,
    "Cα on a line": lambda: only(straight_chain(), "CA"),
    "flat": lambda: edited(adk(), xyz=adk().xyz * [1, 1, 0] + np.outer(np.arange(len(adk())), [1e-4, 0, 0])),
    "no oxygens": lambda: only(adk(), "N", "CA", "C"),
    "one whole residue": lambda: adk().take((adk().name == "CA") | (adk().number == 50)),
    "three residues": lambda: part(adk(), 1, 3),
    "pairs of residues": lambda: adk().take(adk().number % 5 < 2),
    "three far residues selected": lambda: edited(adk(), selected=np.isin(adk().number, [1, 55, 150])),
}


@pytest.mark.parametrize("model", ODD_MODELS)
def test_odd_models_give_a_whole_result_without_warnings(model):
    atoms = ODD_MODELS[model]()
    itself = compared(atoms, atoms)
    assert itself.melo == pytest.approx(0, abs=1e-6)
    for result in (
        itself,
        compared(atoms, edited(adk("closed"), selected=np.isin(adk().number, atoms.number[atoms.selected]))),
    ):
        json.dumps(result.finish().to_dict(), allow_nan=False)
        assert 0 <= result.melo <= 1
