"""What report.html holds, read without a browser."""

import base64
import hashlib
import json
import re

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import melo_core
from melo_core.base.neighbours import components
from melo_core.export import page
from melo_core.export.bonds import drawn_bonds, saved_elements
from melo_core.export.scene import Scene
from melo_core.report import methods
from tests.export.browser import library
from tests.export.support import CLOSED, OPEN, comparison, ranking, series
from tests.reference import ROOT, protein


def positions(packed):
    return np.frombuffer(base64.b64decode(packed["data"]), "<i2").reshape(-1, 3) * packed["step"]


def test_the_scene_is_the_superposed_pair_seen_along_the_hinge_with_a_morph_between():
    result = comparison()
    scene = Scene(result).to_dict()
    a, b = (positions(side["ca"]) for side in scene["sides"])
    assert np.linalg.norm(a - b, axis=1) == pytest.approx(result.displacement, abs=0.005)
    assert pdist(b) == pytest.approx(pdist(result.ca_b), abs=0.005)
    assert np.linalg.det(b[1:4] - b[0]) == pytest.approx(np.linalg.det(result.ca_b[1:4] - result.ca_b[0]), rel=0.02)
    assert abs(scene["segments"][1]["axis"]["direction"][2]) == pytest.approx(1, abs=1e-3)
    frames = positions(scene["morph"]).reshape(-1, result.pairs, 3)
    assert frames[[0, -1]] == pytest.approx(np.stack([a, b]), abs=0.005)


@pytest.mark.slow
def test_a_subunit_without_a_partner_is_drawn_and_a_further_crystal_copy_is_not():
    half = Scene(melo_core.compare(protein("4hhb"), protein("1hho", "A,B"))).to_dict()["sides"][0]["pairs"]
    assert (len(half), half.count(-1)) == (2 * (141 + 146), 141 + 146)
    assert len(Scene(melo_core.compare(protein("4ake"), OPEN)).to_dict()["sides"][0]["pairs"]) == 214


def test_the_methods_give_version_and_options_and_cite_what_was_used():
    found = melo_core.compare(OPEN, CLOSED, context="selection", fit="117-164").methods()
    for words in (melo_core.__version__, "context=selection", "fit=117-164", "by sequence", "refitted"):
        assert words in found.text
    assert re.findall(r"\[(\d)\]", found.text) == ["1", "2", "3"]
    assert found.references == [methods.MELO, methods.DSSP, methods.MAMMOTH]
    manual = (ROOT / "docs/citing.md").read_text(encoding="utf-8")
    assert all(each.rpartition("doi:")[2] in manual for each in (methods.MELO, methods.MAMMOTH))


@pytest.mark.slow
def test_the_methods_follow_the_kind_of_result():
    assert methods.TM_ALIGN in melo_core.compare(OPEN, CLOSED, align="structure").methods().references
    assert ranking().methods().references == [methods.MAMMOTH]
    assert "2 clusters" in series().methods().text


def test_the_pinned_hash_is_that_of_the_package_which_the_tests_use():
    version = json.loads((ROOT / "package.json").read_text())["devDependencies"]["3dmol"]
    assert f"/3dmol@{version}/" in page.LIBRARY_ADDRESS
    digest = base64.b64encode(hashlib.sha384(library().read_bytes()).digest()).decode()
    assert f"sha384-{digest}" == page.LIBRARY_INTEGRITY


@pytest.mark.parametrize("text", ["", "alert(1)", "<html>$3Dmol createViewer WebGL</html>"])
def test_only_3dmol_is_embedded(tmp_path, text):
    (tmp_path / "other.js").write_text(text)
    with pytest.raises(melo_core.MeloError, match=r"is not 3Dmol\.js"):
        page.read_library(tmp_path / "other.js")


def test_the_stretched_bonds_of_an_old_model_are_drawn():
    haemoglobin = protein("4hhb")
    bonds = drawn_bonds(haemoglobin, saved_elements(haemoglobin))
    rows = np.flatnonzero((haemoglobin.residue_of_atom >= 0) | (haemoglobin.atoms.residue_name == "HEM"))
    molecule = components(bonds, len(haemoglobin.atoms))
    assert len(set(molecule[rows].tolist())) <= 8  # four chains and their haems
