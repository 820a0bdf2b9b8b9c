"""Files as programs write them give the protein of the clean file."""

import bz2
import gzip
import lzma
import pickle

import numpy as np
import pytest

import melo_core
from melo_core.base.paths import structure_name
from melo_core.structure.files import StructureFile
from tests.models import (
    ZERO,
    adk,
    assert_same_scores,
    built,
    clean,
    compared,
    edited,
    joined,
    labelled,
    mmcif_text,
    molecule,
    moved,
    pdb_lines,
    pdb_text,
    read_text,
    refusal,
    renumbered,
    without,
)
from tests.reference import cases, protein, report, shared

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def assert_holds(found, atoms):
    expected = built(atoms)
    assert found.letters.tolist() == expected.letters.tolist()
    assert found.chain.tolist() == expected.chain.tolist()
    assert found.sequence_position.tolist() == expected.sequence_position.tolist()
    assert found.heavy.name.tolist() == expected.heavy.name.tolist()
    np.testing.assert_allclose(found.heavy.xyz, expected.heavy.xyz, atol=0.001)


def each_line(change):
    return lambda lines: "\n".join(map(change, lines)) + "\nEND\n"


def after(header):
    return lambda lines: header + "\n".join(lines).encode() + b"\nEND\n"


PDB_FORMS = {
    "CRLF": lambda lines: "\r\n".join([*lines, "END", ""]),
    "CR": lambda lines: "\r".join([*lines, "END", ""]),
    "no END and no last newline": "\n".join,
    "no-break spaces": each_line(lambda line: line.replace(" ", "\xa0")),
    "blank lines": "\n\n".join,
    "no element": each_line(lambda line: line[:66]),
    "coordinates last": each_line(lambda line: line[:54]),
    "left-justified names": each_line(lambda line: line[:12] + line[12:16].strip().ljust(4) + line[16:66]),
    "ID in columns 73-80": each_line(lambda line: f"{line[:72]}4AKE{line[7:11]}"),
    "short ID in columns 73-80": each_line(lambda line: f"{line[:72]}4AK{line[6:11].replace(' ', '0')}"),
    "AutoDock charges and types": each_line(lambda line: f"{line[:66]}    {-int(line[6:11]) / 9000:6.3f} OA"),
    "PQR charges and radii": each_line(lambda line: f"{line[:54]} -0.4157 1.8240"),
    "all HETATM": each_line(lambda line: "HETATM" + line[6:]),
    "starred serials": each_line(lambda line: line[:6] + "*****" + line[11:]),
    "six-digit serials": each_line(lambda line: f"ATOM {int(line[6:11]) + 99000:6d}{line[11:]}"),
    "falling serials": each_line(lambda line: f"ATOM  {9000 - int(line[6:11]):5d}{line[11:]}"),
    "repeated ANISOU": each_line(lambda line: line + 2 * f"\nANISOU{line[6:28]}{'    100' * 6}"),
    "byte-order mark": after(b"\xef\xbb\xbf"),
    "Latin-1 remark": after("REMARK   1 1.9 Å, Müller\n".encode("latin-1")),
    "UTF-8 title": after("TITLE     α-helix at 1.9 Å\nAUTHOR    Müller\n".encode()),
    "free-form header": after(b"CRYST1 none\nHELIX 1\nSSBOND 1 CYS\nREMARK 350 BIOMT1\nSEQRES\nModel of a kinase\n"),
    "MODEL without ENDMDL": after(b"MODEL 1\n"),
    "MODEL 0": after(b"MODEL        0\n"),
    "many comment marks": after(b"#" * 80 + b"\n"),
}


@pytest.mark.parametrize("form", PDB_FORMS)
def test_pdb_forms(form, tmp_path):
    found = read_text(tmp_path, PDB_FORMS[form](pdb_lines(adk())))
    assert_holds(found, adk())
    assert found.labels.tolist() == clean().labels_a.tolist()


@pytest.mark.parametrize("form", ["ID in columns 73-80", "short ID in columns 73-80", "AutoDock charges and types"])
def test_text_in_the_segment_columns_does_not_split_a_chain_with_gaps(form, tmp_path):
    atoms = edited(without(adk(), (50, 55), (120, 130)), chain="")
    assert_holds(read_text(tmp_path, PDB_FORMS[form](pdb_lines(atoms))), atoms)


@pytest.mark.parametrize("name", ["a.ent", "a.pdb1", "A.PDB", "a.PDB.GZ", "é ü 1.pdb", "a.pdb.gz", "a.cif", "a"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("write", [pdb_text, mmcif_text])
def test_the_contents_decide_the_format_and_not_the_name(name, pack, write, tmp_path):
    assert_holds(read_text(tmp_path, pack(write(adk()).encode()), name), adk())


def test_a_structure_is_named_after_its_file():
    names = ["x/1ake.pdb", "1ake.CIF.gz", "1ake.pdb1", "run.1.ent", ".pdb"]
    assert list(map(structure_name, names)) == ["1ake", "1ake", "1ake", "run.1", ".pdb"]


AUTHOR_COLUMNS = ["auth_seq_id", "auth_comp_id", "auth_asym_id", "auth_atom_id"]
LABEL_COLUMNS = ["label_seq_id", "label_comp_id", "label_asym_id", "label_atom_id", "label_entity_id"]


@pytest.mark.parametrize(
    "columns",
    [
        ["occupancy", "B_iso_or_equiv"],
        AUTHOR_COLUMNS,
        LABEL_COLUMNS,
        ["label_alt_id", "pdbx_PDB_ins_code", "pdbx_PDB_model_num"],
        ["type_symbol"],
        ["id", "group_PDB"],
    ],
    ids=lambda columns: columns[0],
)
def test_mmcif_without_optional_columns(columns, tmp_path):
    found = read_text(tmp_path, mmcif_text(adk(), leave_out=columns))
    assert_holds(found, adk())
    assert found.labels.tolist() == clean().labels_a.tolist()


@pytest.mark.parametrize("values", [{"auth_seq_id": "?", "auth_asym_id": "?"}, {"label_seq_id": "."}, {"id": 1}])
def test_mmcif_with_unfilled_columns(values, tmp_path):
    found = read_text(tmp_path, mmcif_text(adk(), **values))
    assert found.labels.tolist() == clean().labels_a.tolist()


def test_mmcif_is_named_by_the_author_columns(tmp_path):
    found = read_text(tmp_path, mmcif_text(adk(), auth_asym_id="heavy-chain", auth_seq_id=adk().number + 20000))
    assert found.labels[0] == "heavy-chain:20001"


def test_mmcif_chains_without_an_author_label_stay_apart(tmp_path):
    dimer = renumbered(labelled([without(adk(), (101, 214)), moved(without(adk(), (1, 100)), shift=(50, 0, 0))]))
    assert read_text(tmp_path, mmcif_text(dimer, auth_asym_id="''")).chain_names == ("A", "B")


@pytest.mark.parametrize("start", ["# written by hand\n\n", "data_global\n_audit.creation_method PHENIX\n"])
def test_mmcif_coordinates_need_not_come_first(start, tmp_path):
    assert_holds(read_text(tmp_path, start + mmcif_text(adk())), adk())


def test_mmcif_with_a_latin_1_title(tmp_path):
    text = mmcif_text(adk()) + "_struct.title 'At 1.9 Å'\n_audit_author.name Müller\n"
    assert_holds(read_text(tmp_path, text.encode("latin-1")), adk())


@pytest.mark.parametrize(
    "frame",
    [
        "MODEL     {n:4d}\n{atoms}\nTER\nENDMDL\n",
        "{atoms}\nEND\n",
        "{atoms}\nENDMDL\n",
        "MODEL 1\n{atoms}\nENDMDL\nEND\n",
        "MODEL {n}\n{atoms}\n",
        "TITLE frame\nMODEL        1\n{atoms}\nENDMDL\n",
    ],
    ids=["wwPDB", "VMD", "ENDMDL alone", "concatenated", "MODEL alone", "GROMACS"],
)
def test_frames_of_a_trajectory_are_models(frame, tmp_path):
    frames = [adk(), adk("closed"), adk()]
    text = "".join(frame.format(n=n, atoms="\n".join(pdb_lines(atoms))) for n, atoms in enumerate(frames, start=1))
    assert_holds(read_text(tmp_path, text, model=2), adk("closed"))
    assert StructureFile.open(tmp_path / "model.pdb").model_count == 3


def test_four_letter_residue_names(tmp_path):
    atoms = adk()
    for standard, name in [("HIS", "HISE"), ("LYS", "LYSH"), ("ASP", "ASPP"), ("CYS", "CYS2"), ("GLU", "GLUT")]:
        atoms = edited(atoms, atoms.residue_name == standard, residue_name=name)
    atoms = edited(edited(atoms, atoms.number == 1, residue_name="NMET"), atoms.number == 214, residue_name="CGLY")
    for chain in ["A", ""]:
        water = molecule("TIP3", ["OH2", "H1", "H2"], (40, 0, 0), chain=chain)
        found = read_text(tmp_path, pdb_text(joined(edited(atoms, chain=chain), water)))
        assert_holds(found, adk())
        assert set(found.atoms.chain) == {chain}
        assert {"HIE", "TIP3"} <= set(found.atoms.residue_name)


def test_names_of_titratable_residues_make_no_second_chain():
    a, b = report("four_letter_residue", "a.pdb.gz"), report("four_letter_residue", "b.pdb.gz")
    result = melo_core.compare(a, b)
    assert (result.chain_map, result.pairs, result.mammoth.significant) == ([("A", "A")], len(b), True)


def test_chains_of_one_and_of_two_letters_in_one_file(tmp_path):
    second = pdb_lines(renumbered(moved(adk(), shift=(60, 0, 0)), first=215))
    found = read_text(tmp_path, "\n".join([*pdb_lines(adk()), *(f"{line[:20]}BA{line[22:]}" for line in second)]))
    assert found.chain_names == ("A", "BA")


def test_a_shortened_ligand_code_is_given_in_full():
    names = [set(report("ligand_short_code", file).atoms.residue_name) for file in ("a.cif.gz", "b.pdb.gz")]
    assert "A1AA6" in names[0]
    assert names[0] == names[1]


def gro_text(atoms, box="8.0 9.0 10.0", decimals=3):
    rows = zip(atoms.number, atoms.residue_name, atoms.name, atoms.xyz / 10, strict=True)
    lines = [
        f"{number:5d}{residue:<5}{name:>5}{serial:5d}"
        + "".join(f"{x:{decimals + 5}.{decimals}f}" for x in [*xyz, *xyz])
        for serial, (number, residue, name, xyz) in enumerate(rows, start=1)
    ]
    return "\n".join(["A frame, t= 0.0", f"{len(atoms):5d}", *lines, box, ""])


@pytest.mark.parametrize("change", [str, lambda text: text.replace("\n", "\r\n"), str.rstrip, "{}\n\n\n".format])
def test_every_frame_of_a_gro_file_with_its_box(change, tmp_path, monkeypatch):
    monkeypatch.setattr("melo_core.structure.gro.LINES_PER_CHUNK", 500)
    dodecahedron = "8.0 8.0 5.65685 0 0 0 0 4.0 4.0"
    text = change(gro_text(adk(), decimals=4) + gro_text(adk("closed"), dodecahedron, decimals=5))
    assert_holds(read_text(tmp_path, text, "run.gro"), adk())
    assert_holds(read_text(tmp_path, text, "run.gro", model=2), adk("closed"))
    file = StructureFile.open(tmp_path / "run.gro")
    assert file.model_count == 2
    assert file.cell(1).parameters == pytest.approx((80, 90, 100, 90, 90, 90))
    assert file.cell(2).parameters == pytest.approx((80, 80, 80, 60, 60, 90), abs=0.001)


@pytest.mark.parametrize("lost", [14, 30, 5000])
def test_a_gro_file_that_was_cut(lost, tmp_path):
    assert "truncated" in refusal(read_text, tmp_path, gro_text(adk())[:-lost], "run.gro")


def test_a_gro_file_against_the_structure_that_it_was_made_from():
    result = melo_core.compare(report("gro_compare", "a.pdb.gz"), report("gro_compare", "b.gro.gz"))
    assert (result.changed, result.pairs) == (False, 129)
    assert result.rmsd < 0.01


def test_the_frames_of_a_gro_file_are_members():
    series = melo_core.compare_states([shared(f"reports/gro_frames/{name}") for name in ("a.gro.gz", "b.pdb.gz")])
    assert [cluster.size for cluster in series.clusters] == [3, 2]


@pytest.mark.parametrize("entry", ["1aki", "4hhb", "1igy"])
def test_pdb_and_mmcif_of_one_entry_declare_the_same_bonds_between_residues(entry):
    def between_residues(found):
        return {frozenset(bond) for bond in found.header.bonds if bond.first[:3] != bond.second[:3]}

    assert between_residues(protein(entry)) == between_residues(protein(f"{entry}.cif.gz")) != set()


@pytest.mark.parametrize("name", ["1aki.pdb.gz", "1aki.cif.gz"])
def test_bonds_that_are_not_yet_parsed_survive_the_way_to_a_worker(name):
    copy = pickle.loads(pickle.dumps(melo_core.read(shared("structures") / name)))
    disulfides = {(bond.first.number, bond.second.number) for bond in copy.header.bonds}
    assert disulfides == {(6, 127), (30, 115), (64, 80), (76, 94)}  # those of hen lysozyme


def test_conect_records_after_the_last_model(tmp_path):
    atoms = joined(adk(), molecule("LIG", ["C1", "C2", "C3"], (40, 0, 0)))
    first = len(adk()) + 1
    conects = f"CONECT{first:5d}{first + 1:5d}99999\nCONECT{first + 1:5d}{first:5d}{first + 2:5d}\nEND\n"
    found = read_text(tmp_path, "\n".join(["MODEL 1", *pdb_lines(atoms), "ENDMDL", conects]))
    assert [(bond.first.name, bond.second.name) for bond in found.header.bonds] == [("C1", "C2"), ("C2", "C3")]


def test_two_letter_chains_in_a_pdb_file(tmp_path):
    found = read_text(tmp_path, each_line(lambda line: line[:20] + "Ba" + line[22:])(pdb_lines(adk())))
    assert found.chain_names == ("Ba",)
    assert_holds(found, adk())


@pytest.mark.parametrize(
    "spell",
    [
        lambda number: f"{number:4d} " if number < 10000 else f"{np.base_repr(number - 10000 + 10 * 36**3, 36)} ",
        lambda number: f"{number % 10000:4d} ",
        lambda number: f"{number:<5d}",
    ],
    ids=["hybrid-36", "wrapped", "five digits"],
)
def test_residue_numbers_beyond_9999(spell, tmp_path):
    text = each_line(lambda line: line[:22] + spell(int(line[22:26]) + 9900) + line[27:])(pdb_lines(adk()))
    assert_holds(read_text(tmp_path, text), adk())


@pytest.mark.parametrize("between", [[], ["TER"]], ids=["no TER", "TER"])
@pytest.mark.parametrize("first_number", [1, 215], ids=["numbers restart", "numbers run on"])
@pytest.mark.parametrize("chain", ["", "A"])
def test_subunits_without_labels_of_their_own(between, first_number, chain, tmp_path):
    first = without(adk(), (50, 55), (214, 214))
    second = moved(without(adk("closed"), (120, 130)), shift=(60, 0, 0))
    lines = [edited(first, chain=chain), edited(second, chain=chain, number=second.number + first_number - 1)]
    text = "\n".join([*pdb_lines(lines[0]), *between, *pdb_lines(lines[1]), "END"])
    assert_holds(read_text(tmp_path, text), labelled([first, second]))


@pytest.mark.parametrize("entry", ["1a8o", "1aki", "1igy", "1l2y", "4hhb"])
def test_pdb_and_mmcif_of_one_entry_agree(entry):
    a, b = protein(entry), protein(f"{entry}.cif.gz")
    assert a.labels.tolist() == b.labels.tolist()
    result = melo_core.compare(a, b)
    assert result.pairs == len(a)
    assert result.melo < ZERO


def test_charmm_output_gives_the_scores_of_the_standard_files():
    assert_same_scores(compared(protein("adk_open"), protein("adk_closed")), clean())


@pytest.mark.slow
@pytest.mark.parametrize("name", cases(lambda: sorted(path.name for path in shared("structures").glob("*.gz"))))
def test_every_reference_file_pairs_wholly_with_itself(name):
    whole = protein(name)
    result = compared(whole, whole)
    assert all(a == b for part in (result, *result.copies) for a, b in part.chain_map)
    assert sum(part.pairs for part in (result, *result.copies)) == len(whole)


@pytest.mark.parametrize("pack", [bz2.compress, lzma.compress])
def test_other_compressions(pack, tmp_path):
    assert_holds(read_text(tmp_path, pack(pdb_text(adk()).encode())), adk())


@pytest.mark.parametrize(
    "form",
    [
        "ATOM {0} {1} {2} {3} {4:.3f} {5:.3f} {6:.3f} -0.4157 1.8240",
        "ATOM  {0:6d}  {1:<4} {2} A {3:4d}    {4:8.3f} {5:8.3f} {6:8.3f}  0.14 1.70",
        "ATOM  {0:5d} {1:<4} {2} A{3:4d}    {4:8.3f}{5:8.3f}{6:8.3f} -0.4157 1.8240",
    ],
    ids=["single spaces", "wide", "PDB columns"],
)
def test_pqr(form, tmp_path):
    atoms = moved(adk(), shift=(0, -200, 0))
    rows = zip(atoms.name, atoms.residue_name, atoms.number, *atoms.xyz.T, strict=True)
    found = read_text(tmp_path, "\n".join(form.format(serial, *row) for serial, row in enumerate(rows)), "a.pqr")
    assert_holds(found, atoms)
    assert found.atoms.occupancy.min() == 1


def test_ter_ends_a_chain_without_a_label(tmp_path):
    first, second = (edited(without(adk(), gone), chain="") for gone in [(101, 214), (1, 100)])
    second = moved(second, shift=(20, 0, 0))
    found = read_text(tmp_path, "\n".join([*pdb_lines(first), "TER", *pdb_lines(second), "END"]))
    assert_holds(found, labelled([first, second]))


def test_mmcif_with_long_names(tmp_path):
    atoms = joined(adk(), molecule("LONG_LIGAND", ["CARBON_12"], (0, 0, 0)))
    found = read_text(tmp_path, mmcif_text(atoms, label_asym_id="receptor", label_entity_id="the_receptor"))
    assert_holds(found, adk())
    assert (found.atoms.residue_name[-1], found.atoms.name[-1]) == ("LONG_LIGAND", "CARBON_12")


def test_mmcif_with_one_author_label_on_several_chains(tmp_path):
    dimer = labelled([without(adk(), (50, 55)), moved(without(adk("closed"), (1, 3)), shift=(60, 0, 0))])
    found = read_text(tmp_path, mmcif_text(dimer, auth_asym_id="H"))
    assert_holds(found, dimer)
    assert found.chain_names == ("H", "H.2")


def models_text(kind, frames):
    if kind == "PDB":
        return "".join(map(pdb_text, frames))
    numbers = np.repeat(np.arange(len(frames)) + 1, len(frames[0]))
    text = mmcif_text(joined(*frames), pdbx_PDB_model_num=numbers)
    return text.replace(" . 1 ", " .\n1 ").replace(" CA A", " CA\n# note\nA") if kind == "wrapped mmCIF" else text


@pytest.mark.parametrize("kind", ["PDB", "mmCIF", "wrapped mmCIF"])
@pytest.mark.parametrize("chunk", [997, 4096, 30011])
def test_models_in_any_order_wherever_the_chunks_end(kind, chunk, tmp_path, monkeypatch):
    monkeypatch.setattr("melo_core.structure.text.CHUNK_BYTES", chunk)
    monkeypatch.setattr("melo_core.structure.files.KEPT_BYTES", 0)
    frames = [moved(without(adk(), (21, 214)), shift=(step, 0, 0)) for step in range(6)]
    (tmp_path / "frames").write_text(models_text(kind, frames))
    file = StructureFile.open(tmp_path / "frames")
    for model in [5, 1, 6, 3, 4, 2]:
        assert_holds(file.protein(model=model), frames[model - 1])
    assert file.model_count == 6


@pytest.mark.parametrize("kind", ["PDB", "mmCIF"])
def test_the_first_models_are_read_without_the_rest(kind, tmp_path):
    packed = gzip.compress(models_text(kind, [adk(), adk("closed")] * 15).encode(), 1)
    assert_holds(read_text(tmp_path, packed[:-1000], model=2), adk("closed"))
    assert "truncated" in refusal(read_text, tmp_path, packed[:-1000], model=30)


def test_each_frame_has_its_own_box(tmp_path):
    box = "CRYST1{0:9.3f}{0:9.3f}{0:9.3f}  90.00  90.00  90.00 P 1\n"
    (tmp_path / "frames").write_text("".join(box.format(edge) + pdb_text(adk()) for edge in (80, 81)) + pdb_text(adk()))
    file = StructureFile.open(tmp_path / "frames")
    assert [file.cell(model).a for model in (1, 2, 3)] == [80, 81, 80]
