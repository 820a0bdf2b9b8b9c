"""Scores, DSSP letters and segments against outside programs, with no need of ../shared."""

from importlib.resources import files

import numpy as np
import pytest

import melo_core
from melo_core.model.ranges import find_pairs
from melo_core.scores import rescale_score, residue_sps
from tests.models import clean, compared

# From mkdssp 4.2.2 on the built-in example.
MKDSSP_OPEN = (
    "-EEEEEE-TTS-GGGGHHHHHHHHT--EEEHHHHHHHHHHTT-HHHHHHHHHHHTTPPPPHHHHHHHHHHHTTSSGGGS-EEEES---SHHHHHHHHHTT---SEEE"
    "EEE--HHHHHHHHHTEEEETTTTEEEETTSS--SSTTB-TTT-PBPB--STT-HHHHHHHHHHHHHHHHHHHHHHHHHHHHTSSEEEEEE-SS-HHHHHHHHHHHH-"
)
MKDSSP_CLOSED = (
    "-EEEEE-STTSSHHHHHHHHHHHH-PPEEEHHHHHHHHHHHT-TTTGGGHHHHHHTPPPPHHHHHHHHHHHHHSGGGGG-EEEES---SHHHHHHHHHTT---SEEE"
    "EEE--GGGHHHHHHTEEEETTTTEEEETTTB--SSTTB-TTT-PBPB--TT-SHHHHHHHHHHIIIIITHHHHHHHHHHHHTSSEEEEEESSS-HHHHHHHHHHHH-"
)


def package_data():
    pytest.importorskip("MDAnalysisTests")
    return files("MDAnalysisTests") / "data"


def test_the_example_scores_as_in_the_authors_package():
    """melopro 0.1.2 on mkdssp 4.2.2."""
    assert (clean().vss, clean().sps) == pytest.approx((0.1590, 0.7041), abs=0.002)


def test_the_example_has_mkdssps_letters():
    assert ("".join(clean().ss_a), "".join(clean().ss_b)) == (MKDSSP_OPEN, MKDSSP_CLOSED)


def test_the_example_moves_its_lid_and_its_amp_domain():
    """The domains that the literature on this enzyme uses: LID 122-159 and NMP 30-59, turning by about 50° and 45°."""
    core, lid, nmp = clean().segments
    for segment, domain, angle in ((lid, "122-159", 52), (nmp, "30-59", 45), (core, "1-29,80-112,178-214", 0)):
        assert np.isin(find_pairs(clean(), domain), segment.indices).mean() > 0.95
        assert segment.rotation_deg == pytest.approx(angle, abs=5)


@pytest.mark.slow
@pytest.mark.parametrize(("model", "vss", "sps"), [(2, 0.1999, 0.3671), (9, 0.3533, 0.4124)])
def test_nmr_models_score_as_in_the_authors_package(tmp_path, model, vss, sps):
    """melopro reads only ATOM records, and rounds coordinates to 0.1 Å, which adds to a small protein's SPS."""
    lines = (package_data() / "nmr_neopetrosiamide.pdb").read_text().splitlines(True)
    path = tmp_path / "models.pdb"
    path.write_text("".join(line for line in lines if line.startswith(("ATOM", "MODEL", "ENDMDL"))))
    result = compared(melo_core.read(path, model=model), melo_core.read(path, model=1))
    assert result.vss == pytest.approx(vss, abs=0.002)
    rounded = residue_sps(result.ca_a.round(1), result.ca_b.round(1))
    assert rescale_score(rounded.mean()) == pytest.approx(sps, abs=0.001)


@pytest.mark.slow
def test_helix_and_strand_agree_with_the_dssp_files_of_mdanalysis():
    """Those files have three classes, from a simplified DSSP, so a few residues in a hundred differ."""
    agreeing = []
    for reference in sorted(package_data().joinpath("dssp").glob("*.pdb.dssp")):
        protein = melo_core.read(reference.with_suffix(".gz"))
        ours = compared(protein, protein).ss_a
        theirs = np.array(list(reference.read_text().split()[0]))
        if len(ours) == len(theirs):
            agreeing += list(np.select([np.isin(ours, list("HGI")), np.isin(ours, list("EB"))], "HE", "-") == theirs)
    assert len(agreeing) > 5000 and np.mean(agreeing) > 0.95
