"""The commands in real, headless PyMOL."""

import gzip
import json
import subprocess
import sys

import numpy as np
import pytest

import melo_core
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from tests.pymol_plugin.support import (
    IN_PYMOL,
    assert_restored,
    atoms,
    cmd,
    melo_pymol,
    pymol,
    residues,
    scene,
)

pytestmark = IN_PYMOL
EXPECTED = melo_core.compare(melo_core.read(ADK_OPEN), melo_core.read(ADK_CLOSED))


def test_melo_returns_and_prints_the_numbers_of_the_core(capsys):
    result = cmd.melo("open", "closed")
    assert (result.vss, result.sps) == pytest.approx((EXPECTED.vss, EXPECTED.sps), abs=1e-4)
    printed = capsys.readouterr().out
    for part in (f"MELO-score {result.melo:.3f}", "Q2", "VSS", "SPS", "-ln P", "RMSD", result.headline):
        assert part in printed
    cmd.melo("open", "closed", quiet=1)
    assert capsys.readouterr().out == ""


def test_the_core_of_the_first_object_lands_on_the_second_and_carries_its_ligand():
    cmd.pseudoatom("open", resn="LIG", resi="900", chain="L", pos=[1, 2, 3])
    closed, reach = cmd.get_coords("closed"), cmd.get_distance("resn LIG", "open and resi 1 and name CA")
    core = cmd.melo("open", "closed").segments[0]
    on_core = [cmd.get_coords(f"{name} and melo_core and name CA") for name in ("open", "closed")]
    assert np.sqrt(np.mean(np.sum((on_core[0] - on_core[1]) ** 2, axis=1))) == pytest.approx(core.rmsd, abs=1e-3)
    assert cmd.get_distance("resn LIG", "open and resi 1 and name CA") == pytest.approx(reach, abs=1e-3)
    assert np.array_equal(cmd.get_coords("closed"), closed)


@pytest.mark.parametrize("matrix_mode", [0, 1])
def test_objects_moved_by_their_matrices_are_superposed_where_they_are_seen(matrix_mode):
    cmd.set("matrix_mode", matrix_mode)
    cmd.rotate("x", 70, object="open", camera=0)
    cmd.translate([30, 0, 5], object="closed", camera=0)
    cmd.transform_object("open", [0, -1, 0, 5, 1, 0, 0, 0, 0, 0, 1, 9, 0, 0, 0, 1], state=0, homogenous=1)
    result = cmd.melo("open", "closed")
    apart = np.linalg.norm(cmd.get_coords("open and name CA") - cmd.get_coords("closed and name CA"), axis=1)
    assert apart == pytest.approx(EXPECTED.displacement, abs=0.01)
    assert result.sps == pytest.approx(EXPECTED.sps, abs=1e-4)


def test_options_can_leave_the_scene_as_it_is():
    before = scene()
    cmd.melo("open", "closed", color="none", transform=0, view=0)
    assert [scene()[part] for part in ("atoms", "places", "view")] == [
        before[part] for part in ("atoms", "places", "view")
    ]


def test_reset_gives_back_colours_settings_and_names_after_several_runs():
    cmd.spectrum("count", selection="open")
    cmd.set("cartoon_color", "red", "closed")
    cmd.set("cartoon_color", "blue", "open and resi 5-9")
    cmd.set("cartoon_transparency", 0.2, "closed and resi 50-60")
    cmd.select("melo_core", "resi 30", enable=0)
    cmd.select("mine", "resi 20", enable=1)
    before = scene()
    cmd.melo("open", "closed", transform=0)
    assert set(atoms("name CA", "s.cartoon_color")) <= {None, -1}
    assert cmd.get_names("selections", enabled_only=1) == ["mine"]
    cmd.melo("closed", "open", color="c", transform=0)
    cmd.melo_highlight("S1", "core", mark="130+20", axis=1)
    cmd.melo_reset()
    assert_restored(before)
    assert residues("melo_core") == {("open", 30), ("closed", 30)}
    cmd.set("cartoon_color", "green", "closed")
    assert set(atoms("closed and name CA", "s.cartoon_color")) == {cmd.get_color_tuple("green")}


def test_reset_leaves_what_the_user_coloured_afterwards():
    cmd.melo("open", "closed")
    cmd.color("blue", "resi 7")
    cmd.melo_reset()
    assert set(atoms("resi 7", "color")) == {cmd.get_color_index("blue")}


def test_highlight_and_reset_follow_renamed_and_edited_objects():
    cmd.spectrum("count")
    colors = dict(atoms("closed", "ID, color"))
    cmd.melo("open", "closed")
    cmd.set_name("closed", "shut")
    cmd.remove("shut and resi 1-11")
    cmd.alter("shut", "resv += 1000; chain = 'Z'")
    cmd.h_add("shut and resi 1100")
    cmd.sort()
    cmd.delete("open")
    cmd.load(str(ADK_OPEN), "open")
    cmd.melo_highlight("A:10-13")
    assert residues("melo_first") == residues("rep sticks") == {("shut", 1012), ("shut", 1013)}
    cmd.melo_reset()
    assert dict(atoms("shut and not hydro", "ID, color")).items() <= colors.items()


def test_files_are_loaded_first_whatever_their_path(tmp_path):
    cmd.reinitialize()
    folder = tmp_path / "café and more"
    folder.mkdir()
    first, second = folder / "the open one.PDB1.GZ", folder / "all.ent"
    first.write_bytes(gzip.compress(ADK_OPEN.read_bytes()))
    second.write_bytes(ADK_CLOSED.read_bytes().replace(b"\n", b"\r\n"))
    assert cmd.melo(str(first), f'"{second}"').sps == pytest.approx(EXPECTED.sps, abs=1e-4)
    assert cmd.get_object_list("(polymer)") == ["the_open_one", "all_"]


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        (("nothing", "closed"), {}, "no object or selection 'nothing'.*open, closed"),
        (("ope", "closed"), {}, "no object or selection 'ope'"),
        (("open", "chain A and clo"), {}, "no object or selection 'clo'"),
        (("open and resi 999", "closed"), {}, "is empty"),
        (("open and (", "closed"), {}, "cannot read the selection"),
        (("water", "closed"), {}, "no protein"),
        (("open", "chain A"), {}, "spans 2 objects.*melo_states"),
        (("open",), {}, "obj2 is missing"),
        (("open", "closed"), {"colour": "c"}, "no option 'colour'"),
        (("open", "closed"), {"name": "a; b"}, "cannot be named"),
        (("open", "closed"), {"fit": "nowhere"}, "no object or selection 'nowhere'"),
        (("open", "closed"), {"fit": "water"}, "lies in neither structure"),
        (("open", "closed"), {"fit": "A:900-950"}, "No paired residue"),
        (("open and resi 1-2", "closed"), {}, "Too few"),
        (("open", "closed"), {"state1": 3}, "no state 3; it has only state 1"),
        (("open", "closed"), {"state2": "last"}, "whole number"),
        (("open", "closed"), {"chain_map": "A:Q"}, "no protein chain 'Q'; its chains are A"),
        (("open", "closed"), {"color": "rainbow"}, "color cannot be"),
        (("open", "closed"), {"align": "best"}, "align cannot be"),
        (("open", "closed"), {"transform": "maybe"}, "use 0 or 1"),
        ((str(ADK_OPEN), "missing.pdb"), {}, "missing.pdb"),
        ((str(ADK_OPEN), "page.pdb"), {}, "HTML"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(arguments, options, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "page.pdb").write_text("<html>Not found</html>")
    cmd.pseudoatom("water", resn="HOH", name="O", chain="W")
    before = scene(), cmd.get_names("all")
    with pytest.raises(pymol.CmdException, match=cause) as caught:
        cmd.melo(*arguments, **options)
    assert isinstance(caught.value, melo_core.MeloError)
    assert "\n" not in str(caught.value)
    assert (scene(), cmd.get_names("all")) == before


@pytest.mark.parametrize(("x", "cause"), [("float('nan')", "not a number"), ("9999.0", "absurd")])
def test_broken_coordinates_are_refused(x, cause):
    cmd.alter_state(1, "open and resi 9 and name CB", f"x = {x}")
    with pytest.raises(pymol.CmdException, match=cause):
        cmd.melo("open", "closed")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (lambda: cmd.melo_color("sps", maximum=-1), "maximum cannot be"),
        (lambda: cmd.melo_color("c", "0.2"), "Only shift takes a segment"),
        (lambda: cmd.melo_color("mean"), "no series"),
        (lambda: cmd.melo_color("shift", "S9"), "Cannot find 'S9'"),
        (lambda: cmd.melo_highlight("A:900-950"), "No paired residue"),
        (lambda: cmd.melo_highlight("core", axis=1), "no rotation axis"),
        (lambda: cmd.melo_panel(), "needs a window"),
        (lambda: cmd.melo_show("other"), "no result 'other'; there are open_vs_closed"),
        (lambda: cmd.melo_reset("other"), "no result 'other'"),
        (lambda: cmd.melo_highlight(contact=999), "no contact 999"),
        (lambda: cmd.melo_morph(1), "frames"),
        (lambda: cmd.melo_morph(5, "movie.avi"), "end its name in"),
        (lambda: cmd.melo_figure("no/such/folder/figure.png"), "there is no folder"),
        (lambda: cmd.melo_figure("figure.png", 10**6), "width cannot be"),
    ],
)
def test_a_mistake_after_a_comparison_changes_nothing(command, cause):
    cmd.melo("open", "closed")
    before = scene()
    with pytest.raises(pymol.CmdException, match=cause):
        command()
    assert scene() == before


def test_reinitialize_forgets_the_comparison():
    cmd.melo("open", "closed")
    cmd.reinitialize()
    cmd.load(str(ADK_OPEN), "open")
    with pytest.raises(pymol.CmdException, match="run melo first"):
        cmd.melo_color("c")


def test_melo_save_writes_the_result(tmp_path):
    cmd.melo("open", "closed")
    cmd.do(f'melo_save "{tmp_path}/my results", b_factor=c')
    assert json.loads((tmp_path / "my results" / "result.json").read_text())["a"] == "open"
    cmd.load(str(tmp_path / "my results" / "structure_a.cif"), "saved")
    assert atoms("saved and name CA", "b") == pytest.approx(EXPECTED.c, abs=1e-3)
    assert cmd.get_coords("saved and name CA") == pytest.approx(cmd.get_coords("open and name CA"), abs=0.01)


@pytest.mark.parametrize("name", melo_pymol.__all__)
def test_every_command_has_help(name, capsys):
    cmd.help(name)
    printed = capsys.readouterr().out
    assert "DESCRIPTION" in printed
    assert f'"{name}"' in printed


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("melo_hi", "melo_highlight"),
        ("melo open, clos", "melo open, closed"),
        ("melo_color seg", "melo_color segments"),
        ("melo_highlight co", "melo_highlight core"),
        ("melo_show op", "melo_show open_vs_closed"),
    ],
)
def test_tab_completion(typed, completed):
    cmd.melo("open", "closed")
    assert cmd._parser.complete(typed).rstrip(", ") == completed


def run_headless(*commands, cwd):
    words = [word for command in ("import melo_pymol", *commands) for word in ("-d", command)]
    return subprocess.run([sys.executable, "-m", "pymol", "-cqky", *words], cwd=cwd, capture_output=True, text=True)


def test_a_headless_script_prints_the_report_or_stops_at_one_line(tmp_path):
    good = run_headless(f"melo {ADK_OPEN}, {ADK_CLOSED}", cwd=tmp_path)
    assert (good.returncode, f"MELO-score {EXPECTED.melo:.3f}" in good.stdout) == (0, True)
    bad = run_headless("melo one, two", cwd=tmp_path)
    assert bad.returncode == 1
    assert "no object or selection 'one'" in bad.stdout + bad.stderr
    assert "Traceback" not in bad.stdout + bad.stderr


def test_starting_the_plugin_loads_no_heavy_library(tmp_path):
    heavy = "{'scipy', 'matplotlib', 'Bio', 'gemmi', 'qtpy'} & set(sys.modules)"
    assert "loaded: set()" in run_headless("import sys", f"print('loaded:', {heavy})", cwd=tmp_path).stdout


def test_the_demo_writes_pictures_where_there_is_no_display(tmp_path, monkeypatch):
    for variable in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(variable, raising=False)
    done = subprocess.run([sys.executable, "-m", "melo_pymol.demo"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, f"MELO-score {EXPECTED.melo:.3f}" in done.stdout) == (0, True)
    assert done.stdout.rstrip().endswith("report.html")
    for name in ("structures.png", "report.html"):
        assert (tmp_path / "melo_demo" / name).stat().st_size > 20_000


def test_a_second_pymol_instance_has_its_own_comparison():
    import pymol2

    cmd.melo("open", "open")
    with pymol2.PyMOL() as other:
        other.cmd.load(str(ADK_OPEN), "one")
        other.cmd.load(str(ADK_CLOSED), "two")
        assert other.cmd.melo("one", "two").sps == pytest.approx(EXPECTED.sps, abs=1e-4)
        assert "melo_S1" in other.cmd.get_names("all")
    assert "melo_S1" not in cmd.get_names("all")
