"""What a header says of the experiment, in both formats."""

import gemmi
import pytest

import melo_core
from melo_core.examples import ADK_OPEN
from melo_core.structure.experiment import Experiment

EXPECTED = Experiment("A KINASE, IN TWO LINES", "X-RAY DIFFRACTION", 2.2, 7.5, 100, {"A": "P69441"})
RECORDS = """\
TITLE     A KINASE, IN TWO
TITLE    2 LINES
EXPDTA    X-RAY DIFFRACTION
REMARK   2 RESOLUTION.    2.20 ANGSTROMS.
REMARK 200  TEMPERATURE           (KELVIN) : 100
REMARK 200  PH                             : 7.5
DBREF  4AKE A    1   200  UNP    P69441   KAD_ECOLI        1    200
DBREF  4AKE A  201   214  UNP    P00720   ENLYS_BPT4       1     14
"""
TABLES = {
    "_struct": {"title": [EXPECTED.title]},
    "_exptl": {"method": ["X-RAY DIFFRACTION"]},
    "_refine": {"ls_d_res_high": [2.2]},
    "_exptl_crystal_grow": {"pH": [7.5]},
    "_diffrn": {"ambient_temp": [100]},
    "_struct_ref": {"id": [1, 2], "db_name": ["UNP", "PDB"]},
    "_struct_ref_seq": {
        "ref_id": [1, 2],
        "pdbx_strand_id": ["A", "A"],
        "seq_align_beg": [1, 1],
        "seq_align_end": [200, 214],
        "pdbx_db_accession": ["P69441", "4AKE"],
    },
}


def of_pdb(path, records):
    atoms = gemmi.read_structure(str(ADK_OPEN)).make_pdb_string(gemmi.PdbWriteOptions(minimal=True))
    path.write_bytes((records + atoms).encode())
    return melo_core.read(path).header.experiment


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_pdb_header_and_the_longest_part_of_a_fusion(tmp_path, line_end):
    assert of_pdb(tmp_path / "a.pdb", RECORDS.replace("\n", line_end)) == EXPECTED


def test_what_is_left_open_has_no_value(tmp_path):
    records = "REMARK   2 RESOLUTION. NOT APPLICABLE.\nREMARK 200  PH                             : NULL\n"
    assert of_pdb(tmp_path / "a.pdb", records) == Experiment()


def test_an_mmcif_header(tmp_path):
    document = gemmi.read_structure(str(ADK_OPEN)).make_mmcif_document()
    for category, columns in TABLES.items():
        document[0].set_mmcif_category(category, columns)
    document.write_file(str(tmp_path / "a.cif"))
    assert melo_core.read(tmp_path / "a.cif").header.experiment == EXPECTED
