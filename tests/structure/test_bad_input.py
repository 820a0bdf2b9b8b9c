"""Bad input gets one line that names the cause."""

import bz2
import gzip

import numpy as np
import pytest

import melo_core
from melo_core.examples import ADK_OPEN
from melo_core.structure import MAX_RESIDUES, AtomTable
from tests.models import (
    adk,
    built,
    compared,
    edited,
    joined,
    labelled,
    mmcif_text,
    molecule,
    moved,
    only,
    part,
    pdb_lines,
    pdb_text,
    read_text,
    refusal,
)
from tests.reference import report, shared, structure

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

BAD_FILES = {
    "empty": (lambda: "", "is empty"),
    "blank": (lambda: " \n\n", "is empty"),
    "HTML": (lambda: "<!DOCTYPE html>\n<html><body>404</body></html>", "HTML"),
    "FASTA": (lambda: ">adk\nMRIILLGAPG\n", "no atoms"),
    "header only": (lambda: "HEADER    KINASE\nEND\n", "no atoms"),
    "structure factors": (lambda: "data_r1akesf\nloop_\n_refln.index_h\n1\n", "no atoms"),
    "binary": (lambda: np.random.default_rng(0).bytes(5000), "not a text file"),
    "UTF-16": (lambda: pdb_text(adk()).encode("utf-16"), "UTF-8"),
    "cut gzip": (lambda: gzip.compress(pdb_text(adk()).encode())[:9000], "truncated"),
    "PDB cut in a coordinate": (lambda: "\n".join(pdb_lines(adk())[:900])[:-27], "truncated"),
    "PDB cut in a name": (lambda: "\n".join(pdb_lines(adk())[:900])[:-64], "truncated"),
    "PDB cut in a record name": (lambda: "\n".join(pdb_lines(adk())[:900])[:-76], "truncated"),
    "mmCIF cut in a row": (lambda: mmcif_text(adk())[:-30], "truncated"),
    "overflowed coordinate": (lambda: pdb_text(adk()).replace(f"{adk().xyz[4, 0]:8.3f}", "*" * 8, 1), "line 5"),
    "blank coordinate": (lambda: pdb_text(adk()).replace(f"{adk().xyz[4, 0]:8.3f}", " " * 8, 1), "line 5"),
    "shifted columns": (lambda: pdb_text(adk()).replace("ATOM  ", "ATOM     "), "line 1"),
    "indented": (lambda: pdb_text(adk()).replace("ATOM      5", " ATOM      5"), "indented"),
    "zip": (lambda: b"PK\3\4\0", "zip archive"),
    "cut bzip2": (lambda: bz2.compress(pdb_text(adk()).encode())[:9000], "truncated"),
    "NaN in PDB": (lambda: pdb_text(edited(adk(), adk().number == 9, xyz=np.nan)), "A:9"),
    "unknown in mmCIF": (lambda: mmcif_text(adk(), Cartn_x="?"), "not a number"),
    "water only": (lambda: pdb_text(molecule("HOH", ["O"], (0, 0, 0))), "no protein"),
}


@pytest.mark.parametrize("kind", BAD_FILES)
def test_bad_files(kind, tmp_path):
    make, cause = BAD_FILES[kind]
    message = refusal(read_text, tmp_path, make(), "given.pdb")
    assert "given" in message
    assert cause in message.replace(str(tmp_path), "")


@pytest.mark.parametrize("name", ["4ake", "6vxx", "4hhb.cif.gz", "1aki.cif.gz"])
@pytest.mark.parametrize("share", [0.3, 0.95])
def test_an_entry_cut_between_two_lines(name, share, tmp_path):
    lines = gzip.decompress(structure(name).read_bytes()).splitlines(keepends=True)
    atoms = [row for row, line in enumerate(lines) if line.startswith(b"ATOM ")]
    assert "truncated" in refusal(read_text, tmp_path, b"".join(lines[: atoms[int(share * len(atoms))]]))


def test_an_entry_with_unresolved_loops_needs_no_end_record(tmp_path):
    text = gzip.decompress(structure("6vxx").read_bytes())
    assert len(read_text(tmp_path, text[: text.rindex(b"\nTER") + 1]).chains) == 3


def test_an_edited_file_needs_no_end_record(tmp_path):
    assert len(report("no_end", "a.pdb.gz")) == 283
    lines = gzip.decompress(structure("4hhb").read_bytes()).splitlines(keepends=True)
    one_chain = lines[: next(row for row, line in enumerate(lines) if line.startswith(b"TER"))]
    assert len(read_text(tmp_path, b"".join(one_chain))) == 141
    bare_header = [line for line in one_chain[:-30] if not line.startswith(b"REMARK")]
    assert len(read_text(tmp_path, b"".join(bare_header))) < 141


def test_binary_cif_is_refused_by_name_also_in_a_folder():
    assert "BinaryCIF" in refusal(report, "binary_cif", "b.bcif.gz")
    frames = melo_core.compare_states(shared("reports/binary_cif")).frames
    assert [(frame.name, "BinaryCIF" in frame.error) for frame in frames] == [("a", False), ("b", True)]


def test_a_missing_file_and_a_folder(tmp_path):
    assert "does not exist" in refusal(melo_core.read, tmp_path / "absent.pdb")
    assert "is a folder" in refusal(melo_core.read, tmp_path)


def test_a_wrong_chain_or_model_lists_those_that_exist(tmp_path):
    dimer = pdb_text(labelled([adk(), moved(adk(), shift=(60, 0, 0))], "HL"))
    assert "H, L" in refusal(read_text, tmp_path, dimer, chains=["A"])
    assert "H, L" in refusal(read_text, tmp_path, dimer, chains=[])
    assert "only model 1" in refusal(melo_core.read, ADK_OPEN, model=2)
    assert "models 1 to 2" in refusal(read_text, tmp_path, dimer + dimer, model=0)


ONE_ATOM = (adk().number == 50) & (adk().name == "CB")
BAD_COORDINATES = {
    "NaN": (edited(adk(), ONE_ATOM, xyz=np.nan), "CB of residue A:50 has a coordinate that is not a number"),
    "infinite": (edited(adk(), ONE_ATOM, xyz=np.inf), "not a number"),
    "huge": (edited(adk(), ONE_ATOM, xyz=1e200), "absurd"),
    "placeholder atom": (edited(adk(), ONE_ATOM, xyz=9999.0), "CB of residue A:50"),
    "placeholder residue": (edited(adk(), adk().number == 50, xyz=adk().xyz + 9000), "A:50"),
    "placeholder Cα": (only(edited(adk(), adk().number == 50, xyz=9999.0), "CA"), "A:50"),
    "two atoms in one place": (edited(adk(), ONE_ATOM, xyz=adk().xyz[adk().number == 51][0]), "coincident"),
    "all at the origin": (edited(adk(), xyz=0.0), "coincident"),
    "chain twice": (labelled([adk(), adk()]), "coincident"),
    "nanometres": (edited(adk(), xyz=adk().xyz / 10), "to Å"),
    "ten times too large": (edited(adk(), xyz=adk().xyz * 10), "absurd"),
    "Cα wrapped in a periodic box": (only(edited(adk(), xyz=adk().xyz % 70), "CA"), "periodic"),
}


@pytest.mark.parametrize("kind", BAD_COORDINATES)
def test_bad_coordinates(kind):
    atoms, cause = BAD_COORDINATES[kind]
    assert cause in refusal(built, atoms)


def test_bad_coordinates_outside_the_protein_do_no_harm():
    extras = [molecule("HOH", ["O"], [np.nan] * 3), molecule("CA", ["CA"], [np.nan] * 3, number=302)]
    assert len(built(joined(adk(), *extras))) == 214


def test_no_protein():
    assert "no protein" in refusal(built, molecule("CA", ["CA"], (0, 0, 0)))
    assert "no protein" in refusal(built, adk().take(np.zeros(0, int)))
    assert "no protein" in refusal(built, edited(adk(), selected=False))


@pytest.mark.parametrize("align", ["auto", "sequence", "structure"])
def test_too_few_pairs(align):
    assert "Too few residues" in refusal(compared, part(adk(), 1, 2), adk(), align=align)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"align": "tm"}, "auto, sequence or structure"),
        ({"context": "all"}, "auto, object or selection"),
        ({"chain_map": "A"}, "A:C B:D"),
        ({"chain_map": ["A:A", "B"]}, "A:C B:D"),
        ({"chain_map": "A:Z"}, "its chains are A"),
        ({"chain_map": "A:A A:A"}, "twice"),
    ],
)
def test_bad_options(options, cause):
    assert cause in refusal(compared, adk(), adk("closed"), **options)


def test_paths_in_place_of_proteins():
    assert "melo_core.read" in refusal(melo_core.compare, ADK_OPEN, ADK_OPEN)


@pytest.mark.slow
def test_the_size_limit_comes_before_any_geometry(tmp_path):
    count = MAX_RESIDUES + 1
    chain, number = np.divmod(np.arange(count), 9999)
    atoms = AtomTable.from_columns(
        name=["CA"] * count,
        residue_name=["GLY"] * count,
        chain=np.array(list("ABCDEFGHIJK"))[chain],
        number=number,
        xyz=np.zeros((count, 3)),
    )
    assert "limit of 100,000" in refusal(built, atoms)
    assert "limit of 100,000" in refusal(read_text, tmp_path, pdb_text(atoms))


def test_the_limit_on_one_chain():
    steps = np.arange(30_000)
    spiral = np.column_stack([300 * np.cos(steps * 3.8 / 300), 300 * np.sin(steps * 3.8 / 300), steps / 50])
    atoms = AtomTable.from_columns(
        name=["CA"] * len(steps), residue_name=["GLY"] * len(steps), number=steps, xyz=spiral
    )
    assert "limit of 15,000 for one chain" in refusal(built, atoms)


@pytest.mark.parametrize("write", [pdb_text, mmcif_text])
@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [("MAX_MODEL_BYTES", 3 * 10**6, "3 MB"), ("MAX_MODEL_LINES", 50_000, "50,000 lines")],
)
def test_a_file_is_refused_before_it_is_all_unpacked(write, limit, value, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(f"melo_core.structure.text.{limit}", value)
    start, _, atoms = write(adk()).removesuffix("END\n").removesuffix("#\n").partition("ATOM")
    packed = gzip.compress(start.encode()) + gzip.compress(f"ATOM{atoms}".encode(), 1) * 100
    assert cause in refusal(read_text, tmp_path, packed + b"never reached")


def test_the_limits_on_atoms_and_models(tmp_path, monkeypatch):
    monkeypatch.setattr("melo_core.structure.text.MAX_ATOMS", 1000)
    assert "more atoms" in refusal(read_text, tmp_path, pdb_text(adk()))
    monkeypatch.setattr("melo_core.structure.files.MAX_MODELS", 3)
    assert "more models" in refusal(read_text, tmp_path, pdb_text(part(adk(), 1, 9)) * 5, model=5)
