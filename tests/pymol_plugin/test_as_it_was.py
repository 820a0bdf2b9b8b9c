"""PyMOL's own commands and scenes work after MELO's as they did before."""

import shutil

import numpy as np
import pytest
from PIL import Image

from melo_core import palette
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from tests.pymol_plugin.support import (
    IN_PYMOL,
    apart,
    atoms,
    cmd,
    key_words,
    label_words,
    picture,
    transparencies,
)
from tests.reference import structure

pytestmark = IN_PYMOL
SETTINGS = "color, s.cartoon_transparency, s.cartoon_color, s.ribbon_color"


def answers(folder):
    cmd.reset()
    cmd.zoom()
    view = cmd.get_view()[:17]  # the last is the projection, which a figure sets
    cmd.orient()
    cmd.save(str(folder / "all.pdb"))
    return {
        "names": cmd.get_names(),
        "atoms": cmd.count_atoms("all"),
        "centre": cmd.centerofmass(),
        "extent": cmd.get_extent("all"),
        "views": (view, cmd.get_view()[:17]),
        "file": (folder / "all.pdb").read_text(),
    }


@pytest.mark.parametrize("codes", [None, ("2lao", "1lst")])
def test_pymol_gives_the_same_answers_after_each_command_and_still_aligns(codes, tmp_path):
    for name, code in zip(("open", "closed"), codes or (), strict=False):
        cmd.delete(name)
        cmd.load(str(structure(code)), name)
    before = answers(tmp_path)
    for command in (
        lambda: cmd.melo_states("open closed", transform=0),
        lambda: cmd.mammoth("closed", "open", transform=0),
        lambda: cmd.melo("open", "closed", transform=0),
        lambda: cmd.melo_highlight(contact=1),
        lambda: cmd.melo_highlight("S1", mark="A:140+A:50", axis=1),
        lambda: cmd.melo_figure(),
    ):
        command()
        assert answers(tmp_path) == before
    assert key_words() and label_words()
    for align in (lambda: cmd.alignto("closed"), lambda: cmd.extra_fit("all", "closed")):
        cmd.translate([40, 0, 0], "open", camera=0)
        align()
        assert apart("open and melo_core and name CA", "closed and melo_core and name CA") < 5


def test_a_scene_brings_back_the_transparency_and_the_key_that_it_was_stored_with():
    cmd.set("cartoon_color", "red", "open")
    cmd.set("cartoon_transparency", 0.2, "closed and resi 1-20")
    stored = {}
    for name, command in {
        "own": lambda: None,
        "compared": lambda: cmd.melo("open", "closed"),
        "highlighted": lambda: cmd.melo_highlight(contact=1),
    }.items():
        command()
        cmd.scene(name, "store")
        stored[name] = atoms("all", SETTINGS)
    for name in ("own", "highlighted", "compared", "own", "compared", "highlighted", "own"):
        cmd.scene(name, "recall", animate=0)
        assert atoms("all", SETTINGS) == stored[name], name
        assert bool(key_words()) == (name == "highlighted")  # no other colours get the highlight's key
    assert not label_words()
    cmd.melo("open", "closed")
    assert atoms("all", SETTINGS) == stored["compared"]
    cmd.do("scene own")
    cmd.melo_reset()
    assert atoms("all", SETTINGS) == stored["own"]


def test_an_earlier_scene_takes_the_colours_of_clusters_off_the_states():
    for state, name in enumerate(["closed", "closed", "open", "open"], 1):
        cmd.create("run", name, 1, state)
    cmd.scene("own", "store")
    cmd.melo_states("run", color="cluster")
    cmd.scene("clusters", "store")
    for name in ("own", "clusters"):
        cmd.scene(name, "recall")
        assert bool(cmd.get_object_settings("run", 3)) == bool(key_words()) == (name == "clusters")


def test_a_scene_of_the_view_alone_keeps_the_ghost_and_one_from_a_saved_session_does_not(tmp_path):
    cmd.scene("view", "store", color=0, rep=0, active=0)
    cmd.scene("own", "store")
    cmd.melo("open", "closed")
    cmd.save(str(tmp_path / "work.pse"))
    cmd.load(str(tmp_path / "work.pse"))
    cmd.scene("view", "recall")
    assert transparencies("closed") == {0.5}
    cmd.scene("own", "recall")
    assert transparencies("closed") == {0}


@pytest.mark.parametrize(("orthoscopic", "size"), [(0, (400, 300)), (1, (500, 240)), (0, (300, 400))])
def test_in_the_users_picture_a_label_stands_where_pymol_draws_its_point(orthoscopic, size, tmp_path):
    def middle(image):
        return np.argwhere(np.abs(image[..., :3] - palette.channels(palette.CHANGE[-1])).max(axis=2) < 90).mean(axis=0)

    cmd.melo("open and not resi 30-70", "closed")  # the lid alone
    cmd.melo_show(key=0)
    (label,) = cmd._pymol._melo_instance.viewer.scenery.overlay()[1]
    cmd.hide("everything", "polymer")
    cmd.hide("cgo", "_melo_marks")
    cmd.set("orthoscopic", orthoscopic)
    cmd.turn("y", 50)
    cmd.turn("z", 70)
    cmd.move("z", -150)  # at an edge the label would be moved into the picture
    written = middle(picture(tmp_path / "label.png", width=size[0], height=size[1]))
    cmd.melo_show(labels=0)
    cmd.disable("all")
    cmd.pseudoatom("point", pos=label.ends[0].tolist(), vdw=1.5, color=f"0x{palette.CHANGE[-1]:06x}")
    cmd.show_as("spheres", "point")
    cmd.set("depth_cue", 0)
    assert middle(picture(tmp_path / "point.png", width=size[0], height=size[1])) == pytest.approx(written, abs=4)


@pytest.mark.parametrize("line", ["png {}, dpi=150", "save {}.png"])
def test_each_way_to_save_a_picture_has_the_key_until_its_object_is_disabled(line, tmp_path):
    def saved_colors():
        cmd.do(line.format(tmp_path / "own"))
        return {tuple(pixel) for pixel in np.array(Image.open(tmp_path / "own.png").convert("RGB")).reshape(-1, 3)}

    cmd.viewport(200, 150)
    cmd.melo("open", "closed", color="segments")
    cmd.hide("everything", "polymer")
    assert tuple(palette.channels(palette.CORE)) in saved_colors()
    cmd.disable("all")
    assert len(saved_colors()) == 1


@pytest.mark.parametrize(
    ("stem", "name"),
    [
        ("Δloop", "Deltaloop"),
        ("_draft", "draft"),
        ("(été) β2 λ", "ete_beta2_lambda"),
        ("蛋白", "structure"),
        (".-x1", "x1"),
        ("all", "all_"),
        ("OPEN", "OPEN01"),
        ("k" * 240, "k" * 100),
    ],
)
def test_any_file_gives_a_listed_object_with_a_name_like_its_own(stem, name, tmp_path):
    cmd.melo(str(shutil.copy(ADK_OPEN, tmp_path / f"{stem}.pdb")), str(ADK_CLOSED), quiet=1)
    assert cmd.get_names(enabled_only=1) == ["open", "closed", name, "adk_closed"]
