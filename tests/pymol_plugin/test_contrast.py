"""melo_contrast in real PyMOL: groups, folders and runs; the picture, the panel and saved sessions."""

import numpy as np
import pytest

import melo_core
from benchmarks.simulated import run, shifted, structure
from melo_core import MeloError, palette
from melo_core.export.structures import write_structures
from tests.gui import running_pymol
from tests.pymol_plugin.support import cmd, controller

HELIX = range(92, 100)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """apo and holo, of five structures each. In holo a helix is shifted by 1.5 Å."""
    folder, draft = tmp_path_factory.mktemp("groups"), tmp_path_factory.mktemp("draft")
    for seed in range(10):
        name, protein = "apo" if seed < 5 else "holo", structure(seed)
        protein = shifted(protein, HELIX[0], HELIX[-1], np.array([1.5 * (seed >= 5), 0, 0]))
        write_structures(melo_core.compare(protein, protein), draft, "displacement")
        (folder / name).mkdir(exist_ok=True)
        (draft / "structure_b.pdb").rename(folder / name / f"{name}{seed}.pdb")
    return folder


@pytest.fixture
def result(folder):
    cmd.reinitialize()
    return cmd.melo_contrast(str(folder / "apo"), str(folder / "holo"))


def colors_of(name):
    found = {}
    cmd.iterate(f"{name} and name CA", "found[resv] = color & 0xFFFFFF", space={"found": found})
    return found


def test_folders_become_groups_and_give_what_python_gives(result, folder):
    assert result.headline == melo_core.contrast(folder / "apo", folder / "holo").headline
    assert cmd.melo_contrast("apo", "holo").headline == result.headline
    assert len(controller().session.results) == 1


def test_two_representatives_are_on_show_and_only_the_supported_shift_has_colour(result):
    first, second = result.pair.name_a, result.pair.name_b
    assert set(cmd.get_object_list("(visible)")) == {first, second}
    assert {number for number, color in colors_of(first).items() if color != palette.CHANGE[0]} == set(HELIX)
    cmd.melo_highlight(finding=1)
    assert cmd.count_atoms("melo_first and name CA") == 2 * len(HELIX)
    cmd.melo_reset()
    assert len(cmd.get_object_list("(visible)")) == 10


def test_it_is_saved_morphed_and_kept_in_a_session(result, tmp_path):
    before = colors_of(result.pair.name_a)
    assert cmd.melo_morph(4).frame_count == 4
    cmd.save(str(tmp_path / "groups.pse"))
    cmd.reinitialize()
    cmd.load(str(tmp_path / "groups.pse"))
    cmd.melo_color("supported")
    assert colors_of(result.pair.name_a) == before
    cmd.melo_save(str(tmp_path / "out"))
    assert melo_core.load(tmp_path / "out").to_dict()["findings"] == result.to_dict()["findings"]


def test_a_selection_in_the_second_group_names_a_region(result):
    cmd.select("strap", "holo and resi 92-99")
    assert cmd.melo_contrast("apo", "holo", regions="strap").findings[0].name == "strap"


def test_what_one_pair_cannot_tell_is_refused(result):
    with pytest.raises(MeloError, match="melo_contrast again with regions"):
        cmd.melo_measure("A:1-30")
    with pytest.raises(MeloError, match="apo1 is in both groups"):
        cmd.melo_contrast("apo", "holo or apo1")


def load_run(folder, name, frames):
    cmd.load(str(folder / "apo" / "apo0.pdb"), name)
    for index in range(len(frames.names)):
        cmd.load_coordset(frames.read(index)[0], name, index + 1)


def test_runs_show_the_frames_that_represent_them_and_melo_names_the_frame_that_it_took(folder):
    cmd.reinitialize()
    for seed in range(6):
        load_run(folder, f"{'wt' if seed < 3 else 'mutant'}{seed}", run(seed, 8, turn=20 * (seed >= 3)))
    result = cmd.melo_contrast("wt*", "mutant*")
    assert (result.names, result.findings[0].kind) == (("wt", "mutant"), "turn")
    for name, _, state in (each.split() for each in (result.pair.name_a, result.pair.name_b)):
        assert cmd.get_object_state(name) == int(state)
    cmd.melo_reset()
    cmd.set("state", 1)
    assert cmd.melo("wt0", "wt1").headline.endswith(
        "Only wt0 state 1 and wt1 state 1 were used; melo_contrast tests all frames or models."
    )


@pytest.mark.slow
def test_the_form_makes_a_contrast_and_a_click_shows_a_finding(folder, tmp_path):
    with running_pymol(tmp_path) as pymol:
        pymol(f"for file in {sorted(map(str, folder.glob('*/*.pdb')))}: cmd.load(file)")
        pymol("cmd.melo_panel(); panel = cmd._pymol._melo_instance.dock.panel; form = panel.form")
        pymol.wait_for("form.isVisible() and form.groups[0].count() == 10")
        pymol.click(pymol("on_screen(form.groups_button)"))
        pymol.wait_for("form.groups[0].isVisible()")
        pymol("for row in range(10): form.groups[row // 5].item(row).setCheckState(2)")
        pymol.click(pymol("on_screen(form.compare_button)"))
        pymol.wait_for("panel.tabs.isVisible() and panel.tabs.current == 'groups'")
        assert "5 holo against 5 apo" in pymol("panel.summary.headline.text()")
        pymol("page = panel.tabs.page('groups'); rows = page.findings")
        pymol.click(pymol("on_screen(rows.viewport(), rows.visualItemRect(rows.item(0)).center())"))
        pymol.wait_for("'melo_first' in cmd.get_names('selections')")
        assert pymol("cmd.count_atoms('melo_first and name CA')") == 2 * len(HELIX)
        assert pymol("page.distribution.isVisible() and page.distribution.is_plotted()")
        assert "Traceback" not in pymol.output
