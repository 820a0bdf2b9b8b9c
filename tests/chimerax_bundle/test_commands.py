"""The commands, undo and the user's own state, in a running ChimeraX."""

import html
import re
from urllib.parse import unquote

import numpy as np
import pytest

from melo_core import palette
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from tests import models
from tests.chimerax_bundle.support import ensemble_file, running_chimerax, written

pytestmark = pytest.mark.chimerax

BLUE, GREEN = (f"{color:06x}" for color in palette.HIGHLIGHTS)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with running_chimerax(tmp_path_factory.mktemp("chimerax"), draws=False) as chimerax:
        yield chimerax


def links(chimerax):
    """The text of each residue range in the Log, with its command."""
    found = re.findall(r'<a href="cxcmd:(select%20[^"]*)">([^<]*)</a>', chimerax.log)
    return {html.unescape(text): unquote(html.unescape(address)) for address, text in found}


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
    for command in ("melo #1 to #2", "melo color segments", "melo highlight S1 axis true", "mammoth #2 to #1"):
        chimerax.run(command)
        scenes.append(chimerax("scene()"))
        assert scenes[-1] != scenes[-2]
    assert scenes[1]["key"][-1] == "0.3" and scenes[2]["key"][0] == "core" and scenes[0]["key"] is None
    for expected in scenes[-2::-1]:
        chimerax.run("undo")
        assert chimerax("scene()") == expected
    assert chimerax("session.melo.controller.shown is None and refusal('select melo_core')")
    for expected in scenes[1:]:
        chimerax.run("redo")
        assert chimerax("scene()") == expected


def test_undo_copes_with_deleted_atoms_and_closed_models(chimerax):
    before = chimerax("ribbon('#1')")
    chimerax.run("melo #1 to #2", "delete #1:1-20", "close #2", "undo")
    assert chimerax("ribbon('#1')") == before
    chimerax.run("redo")
    assert chimerax("len(ribbon('#1'))") > 20


def test_reset_gives_back_the_users_colours_even_after_edits(chimerax):
    chimerax.run("rainbow #1", "color #2 byelement", "transparency #2 40 target ac", "select #1:5")
    kept = "[atoms('#2').colors.tolist(), atoms('#1:30-190').residues.ribbon_colors.tolist(), atoms('#1').bfactors[-1]]"
    before = chimerax(kept)
    chimerax.run("melo #1 to #2", "melo highlight S1 S2")
    assert chimerax("ribbon('melo_S1'), ribbon('melo_second')") == [[BLUE], [GREEN]]
    assert chimerax("set(atoms('#2').colors[:, 3].tolist()) == {153}")
    chimerax.run("delete #1:10-20", "color #1:200 #123456", "renumber #1:21-214 start 21", "melo reset")
    assert chimerax(kept) == before
    assert chimerax("ribbon('#1:200'), names(selected_residues(session))") == [["123456"], ["1/A:5"]]
    assert chimerax("len(session.models.list(type=None)) == len(all_structures(session)[0].all_models()) + 1")


def test_atoms_added_later_are_coloured_and_get_their_own_colour_back(chimerax):
    chimerax.run("melo #1 to #2", "delete #1:5@CB")
    chimerax("from chimerax.atomic.struct_edit import add_atom; ca = atoms('#1:140@CA')[0]")
    chimerax("add_atom('HA', 'H', ca.residue, ca.coord + 0.6).color = (1, 2, 3, 255)")
    chimerax.run("melo highlight A:140")
    assert chimerax("bytes(atoms('#1:140@HA').colors[0, :3]).hex()") == BLUE
    chimerax.run("melo reset")
    assert chimerax("atoms('#1:140@HA').colors.tolist()") == [[1, 2, 3, 255]]


def test_attributes_work_with_select_and_color(chimerax):
    chimerax.run("melo #1 to #2:1-200", "select #1::melo_sps>0.2")
    expected = chimerax("(session.melo.controller.shown.result.residue_sps > 0.2).sum().item()")
    assert chimerax("len(selected_residues(session))") == expected > 0
    assert chimerax("names(atoms('::melo_segment=S1').unique_residues) == names(atoms('melo_S1').unique_residues)")
    chimerax.run("color byattribute melo_c #1 palette blue:blue noValueColor yellow")
    assert chimerax("ribbon('#1:20-150'), ribbon('#1:201-214')") == [["0000ff"], ["ffff00"]]


def test_the_users_key_and_names_stay_theirs(chimerax):
    chimerax.run("key red:low blue:high", "name melo_S1 #1:1", "melo #1 to #2", "undo", "redo", "melo reset")
    assert chimerax("key_labels(), len(atoms('melo_S1').unique_residues)") == [["low", "high"], 1]
    chimerax.run("name delete melo_S1", "key delete", "melo color sps", "key pos 0.5,0.5", "melo color c maximum 0.2")
    assert chimerax("key_labels()[-1], get_model(session).pos") == ["0.2", [0.5, 0.5]]
    chimerax.run("key delete")
    assert "2D labels" not in chimerax("scene()['models']")
    chimerax.run("melo color sps", "key red:mine blue:too")
    assert "2D labels" not in chimerax("scene()['models']")
    chimerax.run("melo reset")
    assert chimerax("key_labels()") == ["mine", "too"]


def test_molecules_that_share_chain_and_numbers_stay_apart(empty, tmp_path):
    parts = {"PROA": models.adk("closed"), "PROB": models.moved(models.adk(), shift=(90, 0, 0))}
    dimer = models.joined(*(models.edited(atoms, chain="", segment=name) for name, atoms in parts.items()))
    empty.open(written(tmp_path / "dimer.pdb", dimer), ADK_CLOSED)
    empty("second = all_structures(session)[0].residues[214:]; second.atoms.selected = True")
    assert empty("run(session, 'melo states sel to #2').frames[0].sps") == pytest.approx(models.clean().sps, abs=1e-3)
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


def test_a_comparison_follows_renamed_and_renumbered_models(chimerax):
    chimerax.run("melo #1 to #2", "rename #1 other id #7.2", "rename #2 id #5", "renumber #5 start 1001")
    chimerax.run("melo highlight A:10-12")
    assert chimerax("ribbon('#7.2:10-12 #5:1010-1012')") == [BLUE]


MISTAKES = {
    "melo #1 to #9": "#9 specifies no atoms; the open structures are adk_open.pdb #1",
    "melo #1,2 to #2": "spans 2 structures (#1, #2)",
    "melo #1 to #3": "#3 contains no protein",
    "melo #1 to #2 state1 4": "has no state 4",
    "melo #1 to #2 chainMap A:Q": "no protein chain 'Q'",
    "melo #1 #2": 'Missing required "to" argument',
    "melo color mean": "no series",
    "melo color c maximum 7": "maximum cannot be",
    "melo highlight S99": "Cannot find 'S99'",
    "melo highlight core axis true": "no rotation axis",
    "melo states #1": "only one state",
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
    chimerax("from melo_core.view.viewer import Action")
    folder = tmp_path / 'my "results"; close'
    chimerax(f"session.melo.viewer.run(Action('save', ({str(folder)!r},)))")
    assert (folder / "result.json").exists()
    chimerax("from chimerax.melo.spelling import command_text")
    word = "a\\n\";close';"
    assert f"Cannot find {word!r}" in chimerax(f"refusal(command_text(Action('highlight', ({word!r},))))")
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
    empty(f"all_structures(session)[0].name = {name!r}; from melo_core.view.viewer import Action")
    empty("from chimerax.melo.instance import instance_for; viewer = instance_for(session).viewer")
    empty(f"viewer.run(Action('compare', (viewer.chains_of(viewer.entries()[0], [{chain!r}]), '#2')))")
    assert empty("viewer.controller.shown.result.a.selected.sum().item()") == 214
    assert html.escape(name) in empty.log and name not in empty.log

    result = "viewer.controller.shown.result"
    ranges = empty(
        "from melo_core.report.ranges import ranges\n"
        f"{{link.text: [{result}.labels_b[pair][2:] for pair in link.pairs]"
        f" for segment in {result}.segments for link in ranges({result}, segment.indices)}}"
    )
    assert any("110C" in numbers for numbers in ranges.values()) and any("-5" in numbers for numbers in ranges.values())
    commands = links(empty)
    for text, numbers in ranges.items():
        empty.run(commands[text])
        expected = sorted(f"{start}:{number}" for start in (f"1/{chain or ' '}", "2/B") for number in numbers)
        assert empty("names(selected_residues(session))") == expected

    empty(f"viewer.run(Action('highlight', ('{chain or '_'}:-9--7+110B',)))")
    assert empty("names(atoms('#2 & melo_first').unique_residues)") == ["2/B:-7", "2/B:-8", "2/B:-9", "2/B:110B"]


def test_the_first_alternate_location_counts_whichever_is_shown(empty, tmp_path):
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
    empty.run(f'open "{ensemble_file(tmp_path)}" coordsets {coordsets}', "select #1:1-214")
    before = empty("scene()")
    scores = empty("[frame.sps for frame in run(session, 'melo states sel').frames]")
    assert scores == pytest.approx([0, models.clean().sps, 0], abs=0.002)
    assert empty("scene()")["places"] == before["places"]
    empty.run("select clear")
    assert empty("run(session, 'melo frame 2').sps") == pytest.approx(scores[1])
    shown = empty("[s.active_coordset_id if s.num_coordsets > 1 else s.display for s in all_structures(session)]")
    assert shown == ([2] if coordsets else [True, True, False])
    empty.run("undo", "undo", "undo")
    assert empty("scene()") == before and empty("all(s.display for s in all_structures(session))")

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


def test_a_series_does_not_take_a_new_model_for_a_closed_one(chimerax):
    chimerax.run("melo states #1,2", "close #2", f'open "{ADK_OPEN}"')
    assert "deleted or replaced" in chimerax("refusal('melo frame 2')")


def test_mammoth_ranks_several_models_and_superposes_one(chimerax):
    chimerax.run(f'open "{ADK_CLOSED}"', "turn x 90 models #3")
    ranked = chimerax("[entry.name for entry in run(session, 'mammoth #1-3 to #2').entries]")
    assert ranked == ["adk_closed.pdb #3", "adk_open.pdb #1"]
    chimerax.run("mammoth #3 to #2")
    assert chimerax("abs(atoms('#3').scene_coords - atoms('#2').scene_coords).max().item()") < 0.01
    assert chimerax("ribbon('#3 & melo_matched'), ribbon('#2 & melo_matched')") == [[BLUE], [GREEN]]
