"""Structures as they come give PyMOL the numbers of the clean file, and of the command line."""

import numpy as np
import pytest

import melo_core
from melo_core.coloring import Coloring, pair_colors
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from melo_core.session.reading import read
from tests.models import adk, pdb_lines
from tests.pymol_plugin.support import (
    IN_PYMOL,
    atoms,
    cmd,
    colors,
    controller,
    melo_pymol,
    pymol,
    residues,
    transparencies,
)
from tests.reference import cases, protein, rows, shared, structure

pytestmark = IN_PYMOL
CLEAN = melo_core.compare(melo_core.read(ADK_OPEN), melo_core.read(ADK_CLOSED))
FILES = cases(lambda: sorted(path.name for path in shared("structures").glob("*.gz")))


def assert_same(result, expected):
    assert result.pairs == expected.pairs
    assert (result.vss, result.sps) == pytest.approx((expected.vss, expected.sps), abs=0.001)


@pytest.mark.parametrize("name", FILES)
def test_pymol_reads_every_file_as_the_command_line_does(name):
    cmd.melo_reset()
    cmd.load(str(structure(name)), "entry")
    in_pymol, from_file = read(controller().objects, "entry", 1).protein, protein(name)
    assert in_pymol.labels.tolist() == from_file.labels.tolist()
    assert np.array_equal(in_pymol.sequence_position, from_file.sequence_position)
    across = melo_core.compare(in_pymol, from_file)
    parts = (across, *across.copies)
    assert sum(part.pairs for part in parts) == len(from_file)
    assert max(part.melo for part in parts) < 0.001


@pytest.mark.parametrize("row", rows("reference/scores.tsv"))
def test_reference_pairs_score_as_on_the_command_line(row):
    for side in "ab":
        cmd.load(str(structure(row[side])), f"entry_{side}")
    selections = (f"entry_{side} and chain {row[f'chains_{side}'].replace(',', '+')}" for side in "ab")
    expected = melo_core.compare(protein(row["a"], row["chains_a"]), protein(row["b"], row["chains_b"]))
    assert_same(cmd.melo(*selections, quiet=1), expected)


EDITS = {
    "hydrogens": lambda: cmd.h_add("open"),
    "blank chain": lambda: cmd.alter("open", "chain = ''"),
    "lower-case chain": lambda: cmd.alter("open", "chain = 'a'"),
    "long chain": lambda: cmd.alter("open", "chain = 'A-2 x'"),
    "negative numbers": lambda: cmd.alter("open", "resv -= 50"),
    "restarted numbers": lambda: cmd.alter("open", "resv = (resv - 1) % 60 + 1"),
    "insertion codes": lambda: cmd.alter("open and resi 50-55", "resi = '49' + 'FEDCBA'[resv - 50]"),
    "partly blank segments": lambda: cmd.alter("open and resi 40-90", "segi = 'MID'"),
    "segments without chain": lambda: cmd.alter("open", "chain = ''; segi = 'Z' if resv < 100 else 'B'"),
    "force-field names": lambda: cmd.alter("open and resn HIS", "resn = 'HSE'"),
    "hetero residues": lambda: cmd.alter("open and resn MET", "resn = 'MSE'; type = 'HETATM'"),
    "calcium": lambda: cmd.pseudoatom("open", name="CA", resn="CA", resi="50", chain="A", elem="Ca", pos=[0, 0, 0]),
}


@pytest.mark.parametrize("edit", EDITS)
def test_edited_objects_score_and_highlight_as_the_clean_one(edit):
    wanted = set(atoms("open and name CA and resi 48-70", "ID"))
    EDITS[edit]()
    cmd.sort()
    assert_same(cmd.melo("closed", "open"), CLEAN)
    cmd.melo_highlight("48-70")
    assert set(atoms("open and name CA and melo_first", "ID")) == wanted


@pytest.mark.parametrize("name", ["1-2", "a+b", "3", "x.y", "closed_", "_hidden", "OPEN2", "chain_"])
def test_odd_object_names(name):
    cmd.set_name("open", name)
    assert_same(cmd.melo(name, "closed"), CLEAN)
    cmd.melo_highlight("7")
    assert residues("melo_first") == {(name, 7), ("closed", 7)}


def test_a_name_that_pymol_changed_on_loading_because_it_is_a_keyword():
    cmd.load(str(ADK_OPEN), "a")
    cmd.load(str(ADK_CLOSED), "b")
    assert_same(cmd.melo("a", "b"), CLEAN)


def test_a_name_that_is_the_prefix_of_another_means_itself():
    cmd.set_name("closed", "open_not")
    assert_same(cmd.melo("open and chain A", "open_not"), CLEAN)


def test_words_of_a_selection_that_begin_an_objects_name_are_no_mistake():
    for name in ("name_tag", "chains", "polymer_a", "A1", "resi2", "n_term", "alt_model", "segi_b", "ss1", "b1"):
        cmd.create(name, "closed and resi 1-9")
    selection = "open and chain A and (name CA or n. CB) and polymer and not resi 999 and not segi X and b > -1"
    assert_same(cmd.melo(selection, "/closed//A"), CLEAN)


def test_a_named_selection_or_a_group_of_one_object():
    cmd.select("pick", "open and name CA")
    cmd.group("box", "closed")
    assert_same(cmd.melo("pick", "box"), CLEAN)


def test_a_residue_range_keeps_its_chain_as_context_and_colours_only_itself():
    before = atoms("polymer and resi 101-214", "color")
    result = cmd.melo("open and resi 20-100", "closed and resi 20-100")
    assert result.c == pytest.approx(CLEAN.c[19:100], abs=1e-4)
    assert atoms("polymer and resi 101-214", "color") == before


def test_states_of_one_object_and_a_single_state_at_a_later_frame():
    for state, name in enumerate(("closed", "closed", "open"), start=1):
        cmd.create("movie", name, 1, state)
    assert_same(cmd.melo("movie", "movie", state1=3, state2=1), CLEAN)
    assert cmd.get_coords("movie", 2) == pytest.approx(cmd.get_coords("closed"))
    cmd.frame(3)
    assert_same(cmd.melo("movie", "closed"), CLEAN)


def test_states_loaded_as_discrete_objects():
    for state, path in enumerate((ADK_CLOSED, ADK_OPEN), start=1):
        cmd.load(str(path), "movie", state=state, discrete=1)
    assert_same(cmd.melo("movie", "closed", state1=2), CLEAN)
    cmd.melo_highlight("7", mark="7")
    assert ("movie", 7) in residues("melo_first")


def test_two_chains_of_one_merged_object():
    cmd.alter("closed", "chain = 'B'")
    cmd.translate([80, 0, 0], "closed", camera=0)
    cmd.create("both", "open or closed")
    before = cmd.get_coords("both")
    assert_same(cmd.melo("both and chain A", "both and chain B"), CLEAN)
    assert np.array_equal(cmd.get_coords("both"), before)


def test_phantom_atoms_of_unresolved_residues_are_no_residues():
    cmd.load(str(structure("5ond.cif.gz")), "entry")
    assert cmd.count_atoms("entry") > cmd.count_atoms("entry", state=1)
    cmd.load(str(structure("2oug")), "other")
    assert_same(melo_pymol.melo("entry", "other"), melo_core.compare(protein("5ond.cif.gz"), protein("2oug")))


def test_every_crystal_copy_is_coloured_and_the_further_ones_make_way():
    cmd.delete("all")
    for name in ("4ake", "1ake"):
        cmd.load(str(structure(name)), name)
    result = cmd.melo("4ake", "1ake")
    assert result.sps == pytest.approx(0.71, abs=0.005)
    expected, _ = pair_colors(result.copies[0], Coloring("sps", controller().legend.maximum))
    assert colors("4ake and chain B") == expected.tolist()
    assert set(atoms("polymer and rep cartoon or organic and rep sticks", "chain")) == {"A"}
    cmd.melo("4ake and chain B", "1ake and chain B")
    assert set(atoms("polymer and rep cartoon", "chain")) == {"A", "B"}
    assert min(transparencies("chain A")) > max(transparencies("chain B"))


def test_a_trace_gets_sps_and_cannot_be_coloured_by_c(capsys):
    cmd.remove("open and not name CA")
    result = cmd.melo("open", "closed")
    assert (result.vss, result.sps) == (None, pytest.approx(CLEAN.sps, abs=1e-4))
    assert "VSS is unavailable" in capsys.readouterr().out
    with pytest.raises(melo_core.MeloError, match="c_i is unavailable"):
        cmd.melo_color("c")


def outcome(compare):
    try:
        result = compare()
    except melo_core.MeloError:
        return None
    return (
        result.pairs,
        result.changed,
        [finding.kind for finding in result.findings],
        result.sps,
        result.vss,
        result.rmsd,
    )


@pytest.mark.parametrize("row", rows("cases/cases.tsv"))
def test_each_case_has_the_shells_answer_as_files_as_loaded_objects_and_again_once_superposed(row):
    paths = [str(shared("cases") / row["case"] / row[side]) for side in "ab"]
    expected = outcome(lambda: melo_core.compare(*map(melo_core.read, paths)))
    assert expected or "error" in row["right"]
    found = [outcome(lambda: cmd.melo(*paths, quiet=1))]
    cmd.reinitialize()
    for path, name in zip(paths, ("one", "two"), strict=True):
        cmd.load(path, name)
    found += [outcome(lambda: cmd.melo("one*", "two*", quiet=1)) for _ in range(2)]
    for each in found:
        assert (each and each[:3]) == (expected and expected[:3])
        assert (each and each[3:]) == (expected and pytest.approx(expected[3:], abs=0.005))


def test_an_assembly_in_states_moves_and_shows_as_one_and_a_named_state_stands_alone():
    folder = shared("cases") / "assembly_as_models"
    cmd.load(str(folder / "one.pdb1.gz"), "one")
    cmd.load(str(folder / "two.pdb.gz"), "two")
    span = np.linalg.norm(cmd.get_coords("one", 1) - cmd.get_coords("one", 2), axis=1)
    assert cmd.melo("one", "two").pairs == cmd.count_atoms("two and name CA")
    assert np.linalg.norm(cmd.get_coords("one", 1) - cmd.get_coords("one", 2), axis=1) == pytest.approx(span, abs=0.01)
    assert cmd.get("all_states", "one") == "on"
    cmd.melo_reset()
    assert cmd.get("all_states", "one") == "off"
    assert cmd.melo("one", "two", state1=1).pairs == cmd.count_atoms("two and name CA") // 2


def test_half_an_assembly_is_named_with_pymols_own_cure():
    for name in ("4hhb", "1hho"):
        cmd.load(str(structure(name)), name)
    assert "option mates" in cmd.melo("4hhb", "1hho").notes[0]
    cmd.set_symmetry("1hho", 1, 1, 1, 90, 90, 90, "P 1")
    assert "set assembly, 1; fetch 1hho" in cmd.melo("4hhb", "1hho").findings[0].text


def test_occupancies_b_factors_and_the_cell_reach_the_result():
    cmd.alter("open", "q = 0.5; b = resv")
    cmd.set_symmetry("open", 150, 160, 170, 90, 90, 90, "P 21 21 21")
    read_in = cmd.melo("open", "closed").a
    assert set(read_in.atoms.occupancy.tolist()) == {0.5}
    assert read_in.atoms.b_factor.tolist() == read_in.atoms.number.tolist()
    assert (read_in.cell.b, read_in.cell.space_group) == (160, "P 21 21 21")


def test_frames_between_end_lines_load_as_the_states_of_one_object(tmp_path):
    frames = ["\n".join([*pdb_lines(adk(state)), "END\n"]) for state in ("open", "closed", "open")]
    (tmp_path / "frames.pdb").write_text("".join(frames))
    assert_same(cmd.melo(str(tmp_path / "frames.pdb"), "closed"), CLEAN)
    assert cmd.get_object_list("(polymer)") == ["open", "closed", "frames"]
    assert cmd.count_states("frames") == 3


def test_a_format_that_only_pymol_reads_is_loaded_or_refused_for_its_true_cause(tmp_path):
    cmd.save(str(tmp_path / "open.mol2"), "open")
    assert cmd.melo(str(tmp_path / "open.mol2"), "closed").sps == pytest.approx(CLEAN.sps, abs=1e-3)
    cmd.save(str(tmp_path / "open.mae"), "open")
    try:
        cmd.load(str(tmp_path / "open.mae"), "probe")
    except pymol.CmdException:  # not every build of PyMOL reads what it writes
        with pytest.raises(melo_core.MeloError, match=r"PyMOL cannot load.*not supported"):
            cmd.melo(str(tmp_path / "open.mae"), "closed")
    else:
        assert_same(cmd.melo(str(tmp_path / "open.mae"), "closed"), CLEAN)


@pytest.mark.parametrize("loaded_by", ["user", "melo"])
def test_hybrid_36_residues_are_labelled_as_in_the_shell(loaded_by, tmp_path):
    def field(number):
        return f"{number:4d}" if number < 10000 else np.base_repr(number - 10000 + 10 * 36**3, 36)

    path = tmp_path / "long.pdb"
    lines = [line for line in pdb_lines(adk()) if line.startswith("ATOM")]
    path.write_text("\n".join(line[:22] + field(int(line[22:26]) + 9900) + line[26:] for line in lines))
    cmd.load(str(path), "own")
    result = cmd.melo("own" if loaded_by == "user" else str(path), "closed")
    assert_same(result, CLEAN)
    assert result.labels_a.tolist() == [f"A:{number}" for number in range(9901, 10115)]


def test_a_packed_gro_file_loads_with_all_its_frames():
    series = cmd.melo_states(str(shared("reports/gro_frames/a.gro.gz")))
    assert [cluster.size for cluster in series.clusters] == [2, 2]
