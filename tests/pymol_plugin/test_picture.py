"""What PyMOL shows: colours, ghost, view, key, highlights, the morph and the figure."""

import numpy as np
import pytest
from PIL import Image, ImageSequence

import melo_core
from melo_core import palette
from melo_core.coloring import Coloring, pair_colors
from tests.pymol_plugin.support import (
    IN_PYMOL,
    apart,
    assert_restored,
    atoms,
    cmd,
    colors,
    controller,
    drawn_extent,
    key_words,
    label_words,
    on_screen,
    picture,
    residues,
    scene,
    transparencies,
    with_color,
)
from tests.reference import shared, structure

pytestmark = IN_PYMOL


def numbers(segment):
    return [int(label[2:]) for label in segment.residues]


@pytest.mark.parametrize("by", ["sps", "c", "displacement", "lddt", "segments"])
def test_the_first_structure_is_coloured_the_second_is_a_ghost_and_other_elements_keep_their_colours(by):
    cmd.remove("closed and resi 205-214")
    kept = atoms("elem N+O+S", "color, b")
    result = cmd.melo("open", "closed", color=by)
    assert colors("open") == [*pair_colors(result, Coloring(by))[0].tolist(), *[palette.UNPAIRED] * 10]
    assert set(colors("closed")) == {palette.GHOST}
    assert (transparencies("open"), transparencies("closed")) == ({0}, {0.5})
    assert atoms("elem N+O+S", "color, b") == kept


def test_nucleic_acids_are_muted_until_a_reset():
    for name in ("6byy", "6bz1"):
        cmd.load(str(structure(name)), name)
    before = scene()
    cmd.melo("6byy", "6bz1")
    assert set(atoms("polymer.nucleic and name P", "color & 0xFFFFFF")) == {palette.MUTED, palette.GHOST}
    cmd.melo_reset(position=1)
    assert_restored(before)


def test_the_ghost_can_be_the_first_or_neither():
    cmd.melo("open", "closed", ghost="first")
    assert (set(colors("open")), transparencies("closed")) == ({palette.GHOST}, {0})
    assert "closed (grey: open)" in key_words()
    cmd.do("melo_show ghost=none")
    assert colors("open") == colors("closed")
    assert transparencies("all") == {0}


@pytest.mark.parametrize("size", [(640, 480), (400, 700), (1200, 400)])
def test_the_view_looks_along_the_hinge_and_the_pair_fills_it(size):
    cmd.viewport(*size)
    cmd.rotate("y", 70, "closed", camera=0)
    result = cmd.melo("open", "closed")
    towards = np.reshape(cmd.get_view()[:9], (3, 3))[:, 2]
    assert abs(towards @ result.segments[1].axis.direction) > 0.999
    assert 0.7 < np.abs(on_screen("polymer and name CA")).max() < 1


@pytest.mark.parametrize("size", [(320, 240), (240, 400)])
def test_the_key_is_in_rendered_images_and_clear_of_the_molecule(size, tmp_path):
    cmd.melo("open", "closed", color="segments")
    assert key_words() == "Segments, open (grey: closed) core S1 S2"
    cmd.set("opaque_background", 0)
    cmd.melo_show(key=0)
    molecule = picture(tmp_path / "a.png", width=size[0], height=size[1])[..., 3] > 0
    cmd.disable("all")
    cmd.melo_show(key=1, marks=0)
    key = picture(tmp_path / "b.png", width=size[0], height=size[1])
    assert not np.any(molecule & (key[..., 3] > 0))
    for color in (palette.CORE, *palette.RIGID[:2]):
        assert np.sum(np.abs(key[..., :3] - palette.channels(color)).max(axis=2) < 30) > 10


def test_shift_relative_to_a_segment_or_a_selection_is_least_there():
    cmd.melo("open", "closed")
    cmd.do("melo_color shift, S1")
    by_name = colors("open")
    lid, rest = (palette.channels(colors(f"open and {part}"))[:, 0].mean() for part in ("melo_S1", "melo_core"))
    assert lid < rest - 50
    cmd.select("lid", "closed and melo_S1")
    cmd.do("melo_color shift, lid")
    assert colors("open") == by_name


@pytest.mark.parametrize("fit", ["A:117-164", "S1", "lid", "closed and resi 117-164"])
def test_fit_holds_ranges_segments_or_a_selection_of_either_structure_still(fit):
    cmd.select("lid", "open and resi 117-164")
    cmd.melo("open", "closed", fit=fit)
    lids = [f"{name} and resi 117-164 and name CA" for name in ("open", "closed")]
    assert apart(*lids) == pytest.approx(cmd.rms(*lids), abs=0.01)
    cmd.do("melo_show fit=auto")
    assert apart(*lids) > 10


def test_highlighted_segments_keep_their_colours_and_the_ghost_stays_grey():
    result = cmd.melo("open", "closed")
    before = scene()
    cmd.do("melo_highlight S1, S2, mark=A:140+A:50")
    for segment, color in list(zip(result.segments, palette.segment_colors(result.segments), strict=True))[1:]:
        assert with_color(color) == {("open", number) for number in numbers(segment)}
    assert set(colors("closed")) == {palette.GHOST}
    assert (transparencies("closed and melo_first"), transparencies("closed and melo_core")) == ({0}, {0.5})
    marked = cmd.get_coords("polymer and name CA and resi 50+140")
    assert drawn_extent("_melo_marks") == pytest.approx(np.array([marked.min(0), marked.max(0)]), abs=1.2)
    cmd.melo_highlight()
    assert_restored(before)


def test_ranges_and_selections_are_highlighted_in_both_structures():
    cmd.melo("open", "closed")
    cmd.select("pocket", "closed and resi 100-105 and name CB")
    cmd.do("melo_highlight A:10-12+20, pocket")
    places = {"melo_first": [10, 11, 12, 20], "melo_second": [101, 102, 103, 104, 105]}
    for color, (name, own) in zip(palette.HIGHLIGHTS, places.items(), strict=True):
        assert with_color(color) == {("open", number) for number in own}
        assert residues(name) == {(each, number) for each in ("open", "closed") for number in own}
    cmd.do("melo_highlight A:10-12+20+pocket")
    assert residues("open and melo_first") == {("open", number) for own in places.values() for number in own}


def test_the_camera_comes_back_from_a_close_up():
    cmd.melo("open", "closed")
    view = cmd.get_view()
    for ending in ("S1", ""):
        cmd.melo_highlight(contact=1)
        cmd.melo_highlight(contact=2)
        assert cmd.get_view() != view
        cmd.melo_highlight(ending)
        assert cmd.get_view() == view


def test_axes_go_with_any_colouring_and_follow_their_structure():
    cmd.melo("open", "closed")
    assert label_words() == "A:117-164 51° A:31-67 43°"
    cmd.melo_show(axes=0)
    assert "_melo_marks" not in cmd.get_names("objects")
    cmd.melo_show(axes=1)
    cmd.melo_color("lddt")
    assert label_words() == "A:117-164 51° A:31-67 43°"
    before = drawn_extent("_melo_marks")
    cmd.translate([50, 0, 0], "open or closed", camera=0)
    controller().refresh()
    assert drawn_extent("_melo_marks") - before == pytest.approx(np.array([[50, 0, 0]] * 2), abs=0.01)


def test_a_contact_is_shown_as_sticks_with_both_distances_and_a_reset_takes_all_away():
    cmd.reinitialize()
    cmd.load(str(structure("4hhb")), "tense")
    cmd.load(str(shared("cases/assembly_as_models/clean_one.pdb.gz")), "relaxed")
    cmd.hide("sticks")
    before = scene()
    result = cmd.melo("tense", "relaxed")
    number, contact = next(each for each in enumerate(result.contacts, 1) if set(each[1].residues) == {"A:42", "D:99"})
    for command in (f"melo_highlight contact={number}", "melo_highlight A:42, D:99"):
        cmd.do(command)
        assert residues("rep sticks") == {(name, each) for name in ("tense", "relaxed") for each in (42, 99)}
        measured = cmd.get_distance("tense//A/42/OH", f"tense//D/99/{contact.atoms[1]}")
        assert {f"{measured:.1f}", f"{contact.distance_b:.1f}"} <= set(label_words().split())
        assert 0.4 < np.abs(on_screen("rep sticks")).max() < 1
    cmd.melo_reset(position=1)
    assert_restored(before)


def test_a_ligand_is_highlighted_by_its_name(capsys):
    for name in ("4ake", "1ake"):
        cmd.load(str(structure(name)), name)
    cmd.melo("4ake and chain A", "1ake and chain A", quiet=1)
    cmd.hide("sticks")
    capsys.readouterr()
    cmd.melo_highlight("AP5")
    assert {("1ake", 215), ("1ake", 88), ("4ake", 88)} <= residues("rep sticks")
    assert capsys.readouterr().out == ""


def test_the_morph_joins_the_structures_where_they_are_carries_colours_and_follows_highlights(tmp_path):
    before = scene()
    cmd.melo("open", "closed", name="lid")
    cmd.translate([20, 0, 0], "polymer", camera=0)
    cmd.do(f"melo_morph 8, {tmp_path / 'lid.pdb'}")
    for state, name in ((1, "open"), (8, "closed")):
        assert cmd.get_coords("lid_morph and name CA", state) == pytest.approx(
            cmd.get_coords(f"{name} and name CA"), abs=0.01
        )
    assert (
        melo_core.compare(melo_core.read(tmp_path / "lid.pdb", model=8), controller().session.shown.result.b).rmsd
        < 0.01
    )
    assert colors("lid_morph") == colors("open")
    assert atoms("lid_morph and name CA", "ss") == atoms("open and name CA", "ss")
    assert cmd.get_object_list("(polymer and visible)") == ["closed", "lid_morph"]
    cmd.melo_highlight("S2")
    assert colors("lid_morph") == colors("open")
    cmd.melo_morph(5)
    assert cmd.count_states("lid_morph") == 5
    cmd.translate([-20, 0, 0], "polymer", camera=0)
    cmd.melo_reset(position=1)
    assert_restored(before)


def test_deleting_the_morph_brings_the_first_structure_back():
    cmd.melo("open", "closed", name="lid")
    cmd.melo_morph(3)
    cmd.delete("lid_morph")
    controller().refresh()
    assert cmd.get_object_list("(polymer and visible)") == ["open", "closed"]
    assert cmd.count_frames() == 1


def test_the_animation_goes_there_and_back(tmp_path):
    cmd.melo("open", "closed")
    cmd.bg_color("white")
    cmd.melo_morph(4, str(tmp_path / "lid.gif"), width=160)
    frames = [np.array(each.convert("RGB")) for each in ImageSequence.Iterator(Image.open(tmp_path / "lid.gif"))]
    assert [each.shape for each in frames] == [(120, 160, 3)] * 6
    assert len({each.tobytes() for each in frames}) == 4
    assert {tuple(each[0, 0]) for each in frames} == {(255, 255, 255)}


def test_the_figure_is_rendered_as_adjusted_and_a_reset_restores_the_scene(tmp_path):
    cmd.reinitialize()
    for name in ("4ake", "1ake"):
        cmd.load(str(structure(name)), name)
    before = scene()
    cmd.melo("4ake", "1ake")
    cmd.melo_figure()
    assert set(atoms("rep cartoon and polymer", "chain")) == {"A"}
    assert set(atoms("rep sticks or rep nonbonded", "resn, chain")) == {("AP5", "A")}
    assert "50°" in label_words()
    cmd.turn("y", 30)
    view = cmd.get_view()
    cmd.do(f"melo_figure {tmp_path / 'lid.png'}, 300")
    image = Image.open(tmp_path / "lid.png")
    assert (image.width, round(image.info["dpi"][0]), image.convert("RGBA").getpixel((0, 0))) == (300, 300, (255,) * 4)
    assert cmd.get_view() == view
    cmd.melo_reset(position=1)
    assert_restored(before)


def test_a_pattern_does_not_take_in_the_morph():
    cmd.melo("open", "closed")
    cmd.melo_morph(3)
    assert [each.name for each in cmd.mammoth("closed", "all", transform=0).entries] == ["open"]
    for run in (lambda: [cmd.melo("open*", "closed").name_a], lambda: [cmd.melo("not closed", "closed").name_a]):
        cmd.melo_morph(3)
        assert run() == ["open"]
    cmd.melo_morph(3)
    assert [frame.name for frame in cmd.melo_states("all").frames] == ["open", "closed"]
