"""The values of mmCIF's table of atoms, however they are spelled, against gemmi's parser."""

import numpy as np
from gemmi import cif

from melo_core.structure.files import StructureFile

TAGS = ["label_atom_id", "label_comp_id", "auth_asym_id", "label_asym_id", "auth_seq_id", "label_seq_id"]
TAGS += ["type_symbol", "Cartn_x", "Cartn_y", "Cartn_z"]


def both_readings(folder, rows):
    text = "data_x\nloop_\n" + "".join(f"_atom_site.{tag}\n" for tag in TAGS) + "".join(f"{row}\n" for row in rows)
    (folder / "x.cif").write_text(text)
    return StructureFile.open(folder / "x.cif").atoms(), cif.read_string(text)[0]


def test_numbers_are_read_to_the_last_bit(tmp_path):
    random = np.random.default_rng(0)
    words = [f"{value:.{k % 14}f}" for k, value in enumerate(random.normal(0, 300, 600))]
    words += ["1e2", "-1.5E-3", "+2.5", ".5", "-.25", "7.", "12.34(5)", "?", ".", "-", "1.2.3", "0.12345678901234567"]
    atoms, block = both_readings(tmp_path, [f"CA ALA A A {k} {k} C {word} 0 0" for k, word in enumerate(words)])
    expected = [cif.as_number(word) for word in block.find_values("_atom_site.Cartn_x")]
    np.testing.assert_array_equal(atoms.xyz[:, 0], expected)


def test_quotes_comments_and_null_values(tmp_path):
    plain = ["""\"O5'" DA A B -3 1 O 1 2 3""", "C1' DA ? B . 7 C 1 2 3", "FE 'HEM' '?' C 12A 9 FE 1 2 3"]
    for rows in (plain, [*plain, "# a remark", "'C 1' 'a#b' ' X ' D 5 5 zn 1 2 3"]):
        atoms, block = both_readings(tmp_path, rows)
        for column, tag in ((atoms.name, "label_atom_id"), (atoms.residue_name, "label_comp_id")):
            assert column.tolist() == list(map(cif.as_string, block.find_values(f"_atom_site.{tag}")))
        assert atoms.chain.tolist() == ["A", "B", "?", "X"][: len(atoms)]
        assert atoms.number.tolist() == [-3, 7, 12, 5][: len(atoms)]
        assert atoms.element.tolist() == ["O", "C", "Fe", "Zn"][: len(atoms)]
