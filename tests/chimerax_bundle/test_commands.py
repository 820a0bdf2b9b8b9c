"""The commands, undo and the user's own state, in a running ChimeraX."""

import html
import re
from urllib.parse import unquote

import numpy as np
import pytest

from melo_core import palette
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from melo_core.session.marks import BALL_RADIUS
from tests import models
from tests.chimerax_bundle.support import ensemble_file, written

pytestmark = [pytest.mark.chimerax, pytest.mark.slow]

GHOST = f"{palette.GHOST:06x}"
BLUE, GREEN = (f"{color:06x}" for color in palette.HIGHLIGHTS)
LID, NMP = (f"{color:06x}" for color in palette.RIGID[:2])


def links(chimerax):
    """The text of each link in the Log, with the command of the first that has it."""
    found = re.findall(r'<a href="cxcmd:([^"]*)">([^<]*)</a>', chimerax.log)
    return {html.unescape(text): unquote(html.unescape(address)) for address, text in reversed(found)}


def test_the_core_is_superposed_wherever_the_models_stood(chimerax):
    chimerax.run("turn x 70 models #1", "move y 300 models #2", "turn z 40 models #2", "cartoon")
    target = chimerax("scene()['places'][1]")
    chimerax("result = run(session, 'melo #1 to #2')")
    assert chimerax("result.sps") == pytest.approx(models.clean().sps, abs=1e-3)
    gaps = chimerax(
        "(atoms('#1 & melo_core & @CA').scene_coords - atoms('#2 & melo_core & @CA').scene_coords).tolist()"
    )
    assert np.sqrt(np.square(gaps).sum(axis=1).mean()) == pytest.approx(models.clean().segments[0].rmsd, abs=1e-3)
    assert chimerax("scene()['places'][1]") == target


def test_one_undo_takes_back_a_run_and_redo_repeats_it(chimerax):
    scenes = [chimerax("scene()")]
    commands = ["melo #1 to #2", "melo color segments", "melo highlight S1 axis true", "melo highlight contact 1"]
    for command in (*commands, "melo figure", "melo reset position true", "mammoth #2 to #1"):
        chimerax.run(command)
        scenes.append(chimerax("scene()"))
        assert scenes[-1] != scenes[-2]
    assert (
        scenes[1]["key"][0].startswith("Residue-wise SPS") and "core" in scenes[2]["key"] and scenes[0]["key"] is None
    )
    for expected in scenes[-2::-1]:
        chimerax.run("undo")
        assert chimerax("scene()") == expected
    assert chimerax("shown() is None and refusal('select melo_core')")
    for expected in scenes[1:]:
        chimerax.run("redo")
        assert chimerax("scene()") == expected


def test_undo_copes_with_deleted_atoms_and_closed_models(chimerax):
    before = chimerax("ribbon('#1')")
    chimerax.run("melo #1 to #2", "delete #1:1-20", "close #2", "undo")
    assert chimerax("ribbon('#1')") == before
    chimerax.run("redo", "melo reset")
    assert chimerax("ribbon('#1')") == before


def test_reset_gives_back_the_users_colours_even_after_edits(chimerax):
    chimerax.run("rainbow #1", "color #2 byelement", "transparency #2 40 target ac", "select #1:5")
    kept = "[atoms('#2').colors.tolist(), atoms('#1:30-190').residues.ribbon_colors.tolist(), atoms('#1').bfactors[-1]]"
    before = chimerax(kept)
    chimerax.run("melo #1 to #2", "melo highlight S1 S2")
    assert chimerax("ribbon('#1 & melo_S1'), ribbon('#1 & melo_second'), ribbon('#2')") == [[LID], [NMP], [GHOST]]
    chimerax.run("delete #1:10-20", "color #1:200 #123456", "renumber #1:21-214 start 21", "melo reset")
    assert chimerax(kept) == before
    assert chimerax("ribbon('#1:200'), names(selected_residues(session))") == [["123456"], ["1/A:5"]]
    assert not chimerax("models_named('MELO key') + models_named('MELO marks')")


def test_an_atom_added_later_keeps_its_colour_and_disturbs_no_other(chimerax):
    before = chimerax("atoms('#1:6-139').colors.tolist()")
    chimerax.run("melo #1 to #2", "delete #1:5@CB")
    chimerax("from chimerax.atomic.struct_edit import add_atom; ca = atoms('#1:140@CA')[0]")
    chimerax("add_atom('HX', 'H', ca.residue, ca.coord + 0.6).color = (1, 2, 3, 255)")
    chimerax.run("melo highlight A:130-150", "melo reset")
    assert chimerax("atoms('#1:140@HX').colors.tolist(), atoms('#1:6-139').colors.tolist()") == [
        [[1, 2, 3, 255]],
        before,
    ]


def test_the_first_is_coloured_with_n_o_and_s_kept_and_the_second_is_a_ghost(chimerax):
    polar = "atoms('N | O | S').colors[:, :3].tolist()"
    before = chimerax(polar)
    chimerax.run("melo #1 to #2")
    opacities = "[sorted(set(s.residues.ribbon_colors[:214, 3].tolist())) for s in all_structures(session)]"
    assert chimerax(f"ribbon('#2 & protein'), {polar}") == [[GHOST], before] and chimerax("len(ribbon('#1'))") > 20
    (solid,), (ghost,) = chimerax(opacities)
    assert solid == 255 and 0.25 < ghost / solid < 0.75
    chimerax.run("melo show ghost first")
    assert chimerax("ribbon('#1 & protein')") == [GHOST] and chimerax(opacities)[1] == [255]


def test_a_complex_that_opened_as_spheres_is_shown_as_cartoons_until_a_reset(chimerax):
    chimerax.run("hide cartoons", "show atoms", "style sphere")
    before = chimerax("scene()['styles']")
    chimerax.run("melo #1 to #2")
    assert chimerax(
        "atoms('protein').displays.any().item(), atoms('protein').residues.ribbon_displays.all().item()"
    ) == [0, 1]
    chimerax.run("melo reset")
    assert chimerax("scene()['styles']") == before


@pytest.mark.parametrize(
    "place", ["#1/A:30-60", "#2:30-60", "sel", "#1:20-60 & :30-70", "A:30-60", "'#1:30-40 #2:41-60'"]
)
def test_specifiers_name_residues(chimerax, place):
    chimerax.run("select #2:30-60", f"melo #1 to #2 fit {place} quiet true")
    assert chimerax("shown().comparison.options.fit") == "A:30-60"
    chimerax.run(f"melo highlight {place} #1:100")
    assert chimerax("[len(atoms(f'#1 & melo_{name}').unique_residues) for name in ('first', 'second')]") == [31, 1]


def test_a_zone_names_a_place(chimerax):
    chimerax.run("melo #1 to #2 panel false", "melo highlight #2:100 :<5 view false")
    assert chimerax(
        "names(atoms('#2 & melo_first').unique_residues) == names(atoms('#2 & #2:100 :<5').unique_residues)"
    )


def test_named_results_switch_and_one_is_moved_back(chimerax):
    chimerax.run(f'open "{ADK_OPEN}"', "move x 40 models #3")
    before = chimerax("scene()")
    chimerax.run("melo #1 to #2 name lid", "melo #3 to #1 name v color displacement")
    assert "Å" in chimerax("key_labels()[0]") and chimerax("refusal('select melo_S1')")
    chimerax.run("melo show lid")
    assert chimerax("shown().name, len(atoms('melo_S1')) > 0") == ["lid", True]
    chimerax("from melo_core.session.commands import Action; session.melo.viewer.run(Action('show', ('v',)))")
    assert chimerax("shown().name") == "v"
    chimerax.run("melo reset name v position true")
    after = chimerax("scene()")
    assert chimerax("list(session.melo.controller.results())") == ["lid"]
    assert (after["places"][2], after["colors"][2]) == (before["places"][2], before["colors"][2])
    assert after["places"][0] != before["places"][0]


def test_marks_stay_on_their_atoms_when_models_are_tiled_and_turned(chimerax):
    chimerax.run("melo #1 to #2 panel false", "melo highlight S1 mark A:140", "tile", "turn y 70 models #1")
    gaps = chimerax(
        "[np.linalg.norm(session.melo.viewer.scenery.shown_points() - ca, axis=1).min().item()"
        " for ca in atoms(':140@CA').scene_coords]"
    )
    assert chimerax("models_named('MELO key')[0].position.is_identity()")
    chimerax.run("~tile")
    assert gaps == pytest.approx([BALL_RADIUS] * 2, abs=0.05)


def test_a_contact_is_shown_as_sticks_with_the_distances_that_chimerax_measures(chimerax):
    chimerax.run("hide atoms", "melo #1 to #2")
    before = chimerax("scene()")
    number, residues, names = chimerax(
        "next((n, c.residues, c.atoms) for n, c in enumerate(shown().comparison.contacts, 1)"
        " if c.between == 'segments')"
    )
    chimerax.run(f"melo highlight contact {number}")
    ends = " ".join(f"#N/{residue}@{name}" for residue, name in zip(residues, names, strict=True))
    measured = [chimerax(f"run(session, 'distance {ends.replace('N/', model + '/')} monitor false')") for model in "12"]
    labels = chimerax("sorted(label.text for label in session.melo.viewer.scenery.labels())")
    assert labels == [*sorted(f"{d:.1f} Å" for d in measured), "Gly85", "Thr31"]
    assert chimerax(f"atoms({ends.replace('#N', '')!r}).displays.tolist()") == [True] * 4
    assert chimerax("len(session.main_view.clip_planes.planes())") == 2
    chimerax.run("melo highlight")
    assert chimerax("scene(), session.main_view.clip_planes.planes()") == [before, []]


def test_a_morph_runs_between_the_two_structures_and_follows_colours(chimerax):
    before = chimerax("scene()")
    chimerax.run("melo #1 to #2", "melo morph 8")
    assert chimerax("len(session._coord_set_players), all_structures(session)[2].num_coordsets") == [1, 8]
    for frame, model in ((1, 1), (8, 2)):
        chimerax.run(f"coordset #3 {frame}")
        assert chimerax(f"abs(atoms('#3@CA').scene_coords - atoms('#{model}@CA').scene_coords).max().item()") < 0.01
    assert chimerax("ribbon('#3') == ribbon('#1 & protein') and all_structures(session)[2].num_chains == 1")
    chimerax.run("melo highlight A:10-20")
    assert chimerax("ribbon('#3:10-20')") == [BLUE]
    chimerax.run("melo reset position true")
    assert chimerax("scene() | {'attributes': 0}") == before | {"attributes": 0}


def test_undo_and_redo_bring_a_morph_back_and_no_pattern_takes_it_in(chimerax):
    frames = "[each.num_coordsets for each in all_structures(session)]"
    chimerax.run("melo #1 to #2", "melo morph 4", "melo color segments", "undo", "undo")
    assert chimerax(frames) == [1, 1]
    chimerax.run("redo", "redo", "melo reset", "undo")
    assert chimerax(frames) == [1, 1, 4]
    assert chimerax("ribbon('#3') == ribbon('#1 & protein') and len(ribbon('#3')) < 6")
    assert chimerax("len(run(session, 'melo states protein').frames)") == 2


def test_a_figure_is_white_until_a_reset(chimerax):
    chimerax.run("set bgColor navy", "melo #1 to #2")
    window = "session.main_view.background_color[:3].tolist(), session.main_view.silhouette.enabled"
    before = chimerax(window)
    chimerax.run("melo figure")
    assert chimerax(window) == [[1, 1, 1], True]
    angles = chimerax("[label.text for label in session.melo.viewer.scenery.labels()]")
    assert angles[0].endswith(f"{models.clean().segments[1].rotation_deg:.0f}°")
    chimerax.run("melo reset")
    assert chimerax(window) == before


def test_the_copies_from_sym_are_one_complex_and_move_together(empty, tmp_path):
    tip = models.adk().xyz[models.adk().xyz[:, 0].argmin()]
    subunit = models.moved(models.adk(), shift=(1.5, 0, 0) - tip)
    dimer = models.labelled([subunit, models.edited(subunit, xyz=subunit.xyz * [-1, -1, 1])])
    empty.open(written(tmp_path / "half.pdb", subunit))
    empty.open(written(tmp_path / "dimer.pdb", models.moved(dimer, turn=(30, 40, 0), shift=(9, 0, 0))))
    empty.run("sym #1 C2 copies true")
    assert empty("result = run(session, 'melo #3 to #2 chainMap A:A,A.2:B'); result.pairs, result.changed") == [
        428,
        False,
    ]
    copies, target = (np.array(empty(f"atoms('#{model}@CA').scene_coords.tolist()")) for model in (3, 2))
    assert np.linalg.norm(copies[:, None] - target, axis=2).min(axis=1).max() < 0.01


def test_attributes_work_with_select_and_color(chimerax):
    chimerax.run("melo #1 to #2:1-200", "select #1::melo_sps>0.2")
    expected = chimerax("(shown().comparison.residue_sps > 0.2).sum().item()")
    assert chimerax("len(selected_residues(session))") == expected > 0
    assert chimerax("names(atoms('::melo_segment=S1').unique_residues) == names(atoms('melo_S1').unique_residues)")
    moved = chimerax("(shown().comparison.displacement > 5).sum().item()")
    assert chimerax("len(atoms('#2::melo_displacement>5').unique_residues)") == moved > 0
    chimerax.run("color byattribute melo_c #1 palette blue:blue noValueColor yellow")
    assert chimerax("ribbon('#1:20-150'), ribbon('#1:201-214')") == [["0000ff"], ["ffff00"]]


def test_the_key_and_the_marks_are_switched_off_and_on(chimerax):
    shown = "[len(models_named(name)) for name in ('MELO key', 'MELO marks')]"
    chimerax.run("melo #1 to #2", "melo show key false marks false")
    assert chimerax(shown) == [0, 0]
    chimerax.run("melo show key true marks true labels false")
    assert chimerax(shown) == [1, 1]
    assert chimerax("models_named('MELO marks')[0].labels") == []
    chimerax.run("undo", "undo")
    assert chimerax("len(models_named('MELO marks')[0].labels)") == 2  # the lid and the other domain


def test_the_users_key_and_names_stay_theirs(chimerax):
    chimerax.run("key red:low blue:high", "name melo_S1 #1:1", "melo #1 to #2", "undo", "redo", "melo reset")
    assert chimerax("plain_key_labels(), len(atoms('melo_S1').unique_residues)") == [["low", "high"], 1]
    chimerax.run("name delete melo_S1")


def test_molecules_that_share_chain_and_numbers_stay_apart(empty, tmp_path):
    parts = {"PROA": models.adk("closed"), "PROB": models.moved(models.adk(), shift=(90, 0, 0))}
    dimer = models.joined(*(models.edited(atoms, chain="", segment=name) for name, atoms in parts.items()))
    empty.open(written(tmp_path / "dimer.pdb", dimer), ADK_CLOSED)
    empty("second = all_structures(session)[0].residues[214:]; second.atoms.selected = True")
    assert empty("run(session, 'melo sel to #2').sps") == pytest.approx(models.clean().sps, abs=1e-3)
    empty.run("melo sel to #2", "melo highlight S1")
    assert empty("0 < len(found := atoms('#1 & melo_first').unique_residues) == len(found & second)")


def test_a_series_remembers_what_was_selected(chimerax):
    chimerax.run("select :20-150", "melo states sel", "select clear")
    assert chimerax("run(session, 'melo frame 2').pairs") == 131


def test_a_trace_of_ca_atoms_is_compared_without_vss(chimerax, tmp_path):
    chimerax.open(written(tmp_path / "trace.pdb", models.only(models.adk(), "CA")))
    vss, sps = chimerax("result = run(session, 'melo #3 to #2'); result.vss, result.sps")
    assert vss is None and sps == pytest.approx(models.clean().sps, abs=1e-3)
    assert chimerax("len(session.melo.viewer.entries())") == 3
    assert "c_i is unavailable" in chimerax("refusal('melo color c')")


def test_our_models_take_no_number_that_the_next_file_would_get(chimerax):
    chimerax.run("melo #1 to #2", "melo highlight mark A:5")
    assert chimerax(f"run(session, 'open \"{ADK_OPEN}\"')[0].id") == [3]
    chimerax("from chimerax.core.models import Model; part = Model('surface', session)")
    assert chimerax("all_structures(session)[1].add([part]); part.id[1] < 900")
    chimerax.run("close all", "undo")
    assert chimerax(f"run(session, 'open \"{ADK_OPEN}\"')[0].id") == [1]


def test_a_comparison_follows_renamed_and_renumbered_models(chimerax):
    chimerax.run("melo #1 to #2", "rename #1 other id #7.2", "rename #2 id #5", "renumber #5 start 1001")
    chimerax.run("melo highlight A:10-12")
    assert chimerax("ribbon('#7.2:10-12'), names(atoms('#5 & melo_first').unique_residues)") == [
        [BLUE],
        ["5/A:1010", "5/A:1011", "5/A:1012"],
    ]


MISTAKES = {
    "melo #1 to #9": "#9 specifies no atoms; the open structures are adk_open #1",
    "melo #1 to #1,2": "spans 2 objects",
    "melo #1 to #3": "#3 contains no protein",
    "melo #1 to #2 state1 4": "has no state 4",
    "melo #1 to #2 chainMap A:Q": "no protein chain 'Q'",
    "melo #1 #2": "the second structure",
    "melo color mean": "no series",
    "melo color c maximum 7": "maximum cannot be",
    "melo highlight S99": "Cannot find 'S99'",
    "melo highlight core axis true": "no rotation axis",
    "melo states #1": "only one state",
    "melo show nothing": "nothing",
    "melo morph 1": "frames",
    "melo frame 1": "no series",
    "mammoth #3 to #1": "contains no protein",
}


def test_a_mistake_gets_one_line_and_changes_nothing(chimerax):
    chimerax.run("marker #3 position 0,0,0", "melo #1 to #2 panel false")
    before = chimerax("scene(), len(session.undo.undo_stack)")
    for command, cause in MISTAKES.items():
        message = chimerax(f"refusal({command!r})")
        assert cause in message and "\n" not in message
        assert chimerax("scene(), len(session.undo.undo_stack)") == before, command


def test_the_panels_text_stays_text_in_commands(chimerax, tmp_path):
    chimerax.run("melo #1 to #2 panel false")
    chimerax("from melo_core.session.commands import Action")
    folder = tmp_path / 'my "results"; close'
    chimerax(f"session.melo.viewer.run(Action('save', ({str(folder)!r},)))")
    assert (folder / "result.json").exists()
    chimerax("from chimerax.melo.command_text import command_text")
    word = "a\\n\";close';"
    assert repr(word) in chimerax(f"refusal(command_text(Action('show', ({word!r},))))")
    assert chimerax("len(all_structures(session))") == 2


def oddly_numbered(state, chain):
    """Residues -9 to 204, where 111 to 114 have become 110A to 110D; the lid starts among them."""
    atoms = models.edited(models.adk(state), chain=chain, number=models.adk(state).number - 10)
    inserted = (atoms.number > 110) & (atoms.number <= 114)
    codes = np.array(list("DABC"))[(atoms.number - 110) % 4]
    return models.edited(atoms, inserted, number=110, insertion=codes)


@pytest.mark.parametrize("chain", ["", "a", "*", "-"])
def test_links_and_pickers_find_oddly_named_residues(empty, tmp_path, chain):
    other = models.edited(models.moved(models.part(models.adk(), 1, 40), shift=(90, 0, 0)), chain="A")
    empty.open(
        written(tmp_path / "first.pdb", models.joined(oddly_numbered("open", chain), other)),
        written(tmp_path / "second.pdb", oddly_numbered("closed", "B")),
    )
    name = "<i>wt & co; close"
    empty(f"all_structures(session)[0].name = {name!r}; from melo_core.session.commands import Action")
    empty("from chimerax.melo.instance import instance_for; viewer = instance_for(session).viewer")
    empty(f"viewer.run(Action('compare', (viewer.chains_of(viewer.entries()[0], [{chain!r}]), '#2')))")
    assert empty("shown().comparison.a.selected.sum().item()") == 214
    assert html.escape(name) in empty.log and name not in empty.log

    result = "shown().comparison"
    findings = empty(f"[[{result}.labels_b[pair][2:] for pair in each.indices] for each in {result}.findings[:2]]")
    assert "110C" in findings[0]
    commands = links(empty)
    for place, numbers in enumerate(findings, start=1):
        empty.run(commands[f"{place}."])
        expected = sorted(f"{start}:{number}" for start in (f"1/{chain or ' '}", "2/B") for number in numbers)
        assert empty("names(atoms('melo_first').unique_residues)") == expected
    empty.run(commands[empty(f"{result}.findings[0].place").replace("the", "The")])
    assert "2/B:110C" in empty("names(selected_residues(session))")

    empty(f"viewer.run(Action('highlight', ('{chain or '_'}:-9--7+110B',)))")
    assert empty("names(atoms('#2 & melo_first').unique_residues)") == ["2/B:-7", "2/B:-8", "2/B:-9", "2/B:110B"]


def test_of_equal_alternate_locations_the_first_counts_whichever_is_shown(empty, tmp_path):
    atoms = models.adk()
    lid = models.within(atoms, 130, 133)
    second = models.edited(models.moved(atoms.take(lid), shift=(0.8, 0, 0)), altloc="B")
    both = models.joined(models.edited(atoms, lid, altloc="A"), second)
    empty.open(written(tmp_path / "both.pdb", both.take(np.argsort(both.number, kind="stable"))))
    empty.open(written(tmp_path / "first.pdb", atoms))
    empty.run("altlocs change B #1")
    assert empty("atoms('#1:131@CA')[0].alt_loc") == "B"
    assert empty("run(session, 'melo #1 to #2').rmsd") < 1e-4


@pytest.mark.parametrize("coordsets", [True, False])
def test_states_takes_coordinate_sets_and_sub_models(empty, tmp_path, coordsets):
    empty.run(
        f'open "{ensemble_file(tmp_path)}" coordsets {coordsets}', "select #1:1-214", *["coordset #1 1"] * coordsets
    )
    before = empty("scene()")
    scores = empty("[frame.sps for frame in run(session, 'melo states sel').frames]")
    assert scores == pytest.approx([0, models.clean().sps, 0], abs=0.002)
    traces = "[s.scene_position * s.coordset(n).xyzs for s in all_structures(session) for n in s.coordset_ids]"
    assert empty(f"xyz = {traces}; abs(xyz[2] - xyz[0]).max().item()") < 0.01
    empty.run("select clear", "melo color cluster")
    by_state = "ribbon('#1.2')" if not coordsets else "run(session, 'coordset #1 2'); drawn(); ribbon('#1')"
    assert empty(by_state) == [f"{palette.cluster_color(2):06x}"]
    assert empty("run(session, 'melo frame 2').sps") == pytest.approx(scores[1])
    assert empty("session.melo.controller.current_frame()") == 1
    empty.run("melo reset position true", *["coordset #1 1"] * coordsets)
    assert empty("scene() | {'attributes': 0}") == before | {"attributes": 0}

    assert empty("run(session, 'melo states #1 to #1 state 2').frames[1].sps") < 1e-6
    assert empty("run(session, 'melo frame 1').sps") == pytest.approx(scores[1])


def test_one_coordinate_set_moves_onto_another_and_back(empty, tmp_path):
    empty.run(f'open "{ensemble_file(tmp_path)}" coordsets true', "turn y 50 models #1")
    frames = "[all_structures(session)[0].coordset(number).xyzs.tolist() for number in (1, 2, 3)]"
    before = np.array(empty(frames))
    empty.run("melo #1 to #1 state1 3 state2 1")
    after = np.array(empty(frames))
    assert np.abs(before[2] - before[0]).max() > 10
    assert after == pytest.approx(before[[0, 1, 0]], abs=0.01)
    empty.run("undo")
    assert np.array(empty(frames)) == pytest.approx(before, abs=1e-6)


def test_several_first_structures_make_a_series(chimerax):
    chimerax.run(f'open "{ADK_OPEN}"', "turn x 90 models #3")
    assert chimerax("[round(frame.sps, 2) for frame in run(session, 'melo #2,3 to #1').frames]")[-2:] == [
        round(models.clean().sps, 2),
        0,
    ]
    assert chimerax("abs(atoms('#3').scene_coords - atoms('#1').scene_coords).max().item()") < 0.01


def test_a_series_does_not_take_a_new_model_for_a_closed_one(chimerax):
    chimerax.run("melo states #1,2", "close #2", f'open "{ADK_OPEN}"')
    assert "deleted or replaced" in chimerax("refusal('melo frame 2')")


def test_mammoth_ranks_several_models_and_superposes_one(chimerax):
    chimerax.run(f'open "{ADK_CLOSED}"', "turn x 90 models #3")
    ranked = chimerax("[entry.name for entry in run(session, 'mammoth #1-3 to #2').entries]")
    assert ranked == ["adk_closed #3", "adk_open #1"]
    chimerax.run("mammoth #3 to #2")
    assert chimerax("abs(atoms('#3').scene_coords - atoms('#2').scene_coords).max().item()") < 0.01
    assert chimerax("ribbon('#3 & melo_matched'), ribbon('#2 & melo_matched')") == [[BLUE], [GREEN]]
