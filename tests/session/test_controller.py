"""The session's logic, on a viewer in memory."""

import json
from copy import deepcopy
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import melo_core
from melo_core import MeloError, palette
from melo_core.coloring import Coloring
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from melo_core.session import storage
from melo_core.session.commands import COMMANDS, REQUIRED, Action
from melo_core.session.controller import Controller
from melo_core.session.state import Clustered
from tests import models
from tests.memory_viewer import OWN_COLOR, MemoryViewer

OPEN, CLOSED = melo_core.read(ADK_OPEN), melo_core.read(ADK_CLOSED)


@pytest.fixture
def viewer():
    made = MemoryViewer(open=[OPEN], closed=[CLOSED], twin=[OPEN])
    made.run(Action("compare", ("open", "closed"), {"name": "lid"}))
    return made


@pytest.fixture
def small_viewer():
    """One hinge of the lid, of which a morph takes a moment."""
    first, second = (
        models.built(models.without(models.without(each.atoms, (1, 104)), (131, 214))) for each in (OPEN, CLOSED)
    )
    made = MemoryViewer(open=[first], closed=[second], twin=[first])
    made.run(Action("compare", ("open", "closed"), {"name": "lid"}))
    return made


def picture(viewer):
    objects = {
        name: ({key: value.tolist() for key, value in each.values.items()}, each.tables[0].xyz.round(4).tolist())
        for name, each in viewer.objects.items()
    }
    return objects, list(viewer.names), viewer.legend, len(viewer.shapes), deepcopy(viewer.settings)


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_each_declaration_accepts_its_examples_and_its_defaults(command):
    for example in command.examples:
        values = command.bind(example)
        assert command.bind(Action(command.name, (), values)) == values
        assert REQUIRED not in values.values()


def test_released_arguments_keep_their_positions():
    released = {
        "compare": "obj1 obj2 color align chain_map context state1 state2 repair transform panel quiet",
        "color": "by segment maximum",
        "highlight": "first second mark axis",
        "save": "folder b_factor",
        "states": "selection reference state color align chain_map context repair panel quiet",
        "frame": "number quiet",
        "panel": "signed maximum",
        "mammoth": "target models state transform quiet",
    }
    for name, words in released.items():
        assert " ".join(each.name for each in COMMANDS[name].arguments).startswith(words)


def test_the_key_the_labels_and_the_marks_stay_off_until_they_are_switched_on(viewer):
    before = picture(viewer)
    viewer.run(Action("show", (), {"key": 0, "labels": 0}))
    viewer.run(Action("compare", ("open", "closed")))
    assert viewer.legend is None
    assert {shape.kind for shape in viewer.shapes} == {"rod", "cone"}
    viewer.run(Action("show", (), {"marks": 0, "labels": 1}))
    assert viewer.shapes == []
    viewer.run(Action("show", (), {"key": 1, "marks": 1}))
    assert picture(viewer)[:4] == before[:4]


def test_each_command_can_be_undone_and_redone(viewer):
    actions = [
        Action("color", ("segments",)),
        Action("highlight", ("S1",), {"axis": True}),
        Action("highlight", (), {"contact": 1}),
        Action("compare", ("twin", "closed"), {"ghost": "first"}),
        Action("show", ("lid",), {"fit": "S1"}),
        Action("figure"),
        Action("reset", (), {"position": True}),
    ]
    pictures, steps = [picture(viewer)], len(viewer.undo_steps)
    for action in actions:
        viewer.run(action)
        pictures.append(picture(viewer))
        assert pictures[-1] != pictures[-2]
    for (undo, _), expected in zip(viewer.undo_steps[: steps - 1 : -1], pictures[-2::-1], strict=True):
        undo()
        assert picture(viewer) == expected
    for (_, redo), expected in zip(viewer.undo_steps[steps:], pictures[1:], strict=True):
        redo()
        assert picture(viewer) == expected


def test_a_failed_command_leaves_the_value_and_tells_no_listener(viewer):
    told, before = [], viewer.controller.session
    viewer.controller.listeners.append(lambda *values: told.append(values))
    for action in (
        Action("color", ("shift", "S9")),
        Action("highlight", ("S1",), {"contact": 1}),
        Action("frame", (1,)),
    ):
        with pytest.raises(MeloError):
            viewer.run(action)
    assert (viewer.controller.session, told) == (before, [])


def test_what_the_user_recolours_survives_a_highlight_and_a_reset(viewer):
    own = viewer.objects["open"]
    own.values["color"] = np.where(OPEN.atoms.number == 7, 0x123456, own.values["color"])
    for action in (Action("highlight", ("A:1-20",)), Action("highlight"), Action("reset")):
        viewer.run(action)
    assert own.residues("color", 0x123456) == [7]
    assert len(own.residues("color", OWN_COLOR)) == len(OPEN) - 1


def test_a_result_ends_with_its_last_object_and_the_one_before_is_shown(viewer):
    viewer.run(Action("compare", ("twin:1-100", "twin:1-100")))
    del viewer.objects["twin"], viewer.objects["closed"]
    assert list(viewer.controller.results()) == ["lid"]
    assert "melo_S1" in viewer.names
    del viewer.objects["open"]
    assert (viewer.controller.results(), viewer.legend, viewer.names) == ({}, None, {})


def test_work_in_the_background_superposes_from_where_the_objects_are_by_then(viewer):
    job = viewer.controller.start(Action("compare", ("twin", "closed")))
    outcome = job.work()
    for name, shift in (("twin", 30.0), ("closed", -7.0)):
        viewer.objects[name].move(melo_core.base.geometry.Transform(np.eye(3), np.full(3, shift)), None)
    job.present(outcome)
    first, second = (viewer.objects[name].tables[0] for name in ("twin", "closed"))
    offsets = first.xyz[first.name == "CA"] - second.xyz[second.name == "CA"]
    assert np.linalg.norm(offsets, axis=1) == pytest.approx(outcome.displacement, abs=1e-6)


def test_residues_carry_their_values_and_picking_finds_their_pairs(viewer):
    result, is_ca = viewer.controller.results()["lid"], CLOSED.atoms.name == "CA"
    assert np.array(viewer.objects["closed"].attributes["melo_sps"])[is_ca].tolist() == result.residue_sps.tolist()
    viewer.selected = "closed:10-12 twin:50-60"
    assert viewer.controller.picked_pairs().tolist() == [9, 10, 11]


def test_a_snapshot_is_json_and_gives_back_the_colours_beneath(viewer):
    viewer.run(Action("highlight", ("S2",)))
    record = json.loads(json.dumps(storage.snapshot(viewer.controller)))
    viewer.controller = Controller(viewer)
    storage.restore(viewer.controller, storage.read(viewer, record))
    assert viewer.controller.session.highlight.colors[0] == palette.RIGID[1]
    viewer.run(Action("reset", (), {"position": True}))
    assert set(viewer.objects["open"].values["color"].tolist()) == {OWN_COLOR}
    assert viewer.objects["open"].tables[0].xyz == pytest.approx(OPEN.atoms.xyz)


def test_undo_and_redo_bring_a_morph_back_but_not_one_that_the_user_deleted(small_viewer):
    pictures, first = [picture(small_viewer)], len(small_viewer.undo_steps)
    for action in (Action("morph", (3,)), Action("color", ("c",)), Action("morph", (4,)), Action("reset")):
        small_viewer.run(action)
        pictures.append(picture(small_viewer))
    steps = small_viewer.undo_steps[first:]
    calls = [undo for undo, _ in reversed(steps)] + [redo for _, redo in steps[:2]]
    for call, number, frames in zip(calls, (3, 2, 1, 0, 1, 2), (4, 3, 3, 0, 3, 3), strict=True):
        call()
        assert picture(small_viewer) == pictures[number]
        assert sum(len(each.tables) for name, each in small_viewer.objects.items() if "morph" in name) == frames
    del small_viewer.objects["lid_morph"]
    steps[1][0]()
    assert "lid_morph" not in small_viewer.objects


def test_a_morph_ends_when_another_result_needs_its_structures(small_viewer):
    small_viewer.run(Action("morph", (3,)))
    small_viewer.run(Action("compare", ("twin:105-125", "twin:105-125")))
    assert "lid_morph" in small_viewer.objects
    small_viewer.run(Action("compare", ("closed", "open")))
    assert "lid_morph" not in small_viewer.objects


def test_a_morph_is_not_tied_to_a_result_that_changed_while_it_was_made(small_viewer):
    job = small_viewer.controller.start(Action("morph", (3,)))
    small_viewer.run(Action("compare", ("twin", "closed"), {"name": "lid"}))
    with pytest.raises(MeloError, match="lid has changed"):
        job.run()
    assert "lid_morph" not in small_viewer.objects


@pytest.mark.parametrize(("command", "name"), [("figure", "x.png"), ("morph", "x.gif"), ("morph", "x.pdb")])
def test_a_file_that_cannot_be_written_is_refused_before_the_scene_changes(small_viewer, tmp_path, command, name):
    before = picture(small_viewer)
    (tmp_path / name).mkdir()
    with pytest.raises(MeloError, match="it is a folder"):
        small_viewer.run(Action(command, (), {"file": tmp_path / name}))
    assert picture(small_viewer) == before


def test_the_key_stops_naming_a_ghost_that_is_gone(viewer):
    assert "grey" in viewer.legend.title
    del viewer.objects["closed"]
    viewer.controller.refresh()
    assert "grey" not in viewer.legend.title


def test_two_chains_of_one_object_are_told_apart():
    viewer = MemoryViewer(dimer=[models.built(models.labelled(models.ring(models.adk(), 2, 60)))])
    viewer.run(Action("compare", ("dimer/A", "dimer/B")))
    (result,) = viewer.controller.results().values()
    assert (result.name_a, result.name_b) == ("dimer chain A", "dimer chain B")


def test_a_result_moves_its_object_back_even_if_an_earlier_one_had_superposed_it(viewer):
    viewer.run(Action("compare", ("twin", "closed")))
    viewer.run(Action("compare", ("twin", "closed"), {"name": "again"}))
    viewer.run(Action("reset", ("again",), {"position": True}))
    assert viewer.objects["twin"].tables[0].xyz == pytest.approx(OPEN.atoms.xyz)
    assert viewer.objects["open"].tables[0].xyz != pytest.approx(OPEN.atoms.xyz)


def test_saving_after_a_ranking_saves_the_ranking_that_is_shown(small_viewer, tmp_path):
    small_viewer.run(Action("mammoth", ("closed", "open twin")))
    small_viewer.run(Action("save", (tmp_path,)))
    assert melo_core.load(tmp_path).kind == "ranking"


def test_a_new_kind_of_result_is_shown_by_what_it_has(small_viewer):
    """Members on a reference, a track of its own, and a pair of representatives."""
    small_viewer.run(Action("states", ("open closed twin",), {"name": "all"}))
    lid, named = small_viewer.controller.session.results
    has = {name: getattr(named.result, name) for name in vars(Clustered) if not name.startswith("_")}
    other = SimpleNamespace(kind="other", headline="They differ.", tracks={"rmsf": named.result.rmsf}, **has)
    new = replace(named, result=other, coloring=Coloring("none")).with_pair(lid.comparison, lid.a, lid.b)
    small_viewer.controller.commit("show", small_viewer.controller.session.showing(new))
    for by, title in (("rmsf", "Fluctuation"), ("cluster", "Clusters"), ("displacement", "Displacement")):
        small_viewer.run(Action("color", (by,)))
        assert small_viewer.legend.title.startswith(title)
    small_viewer.run(Action("highlight", ("A:110-120",)))
    assert small_viewer.run(Action("show"))["all"] is small_viewer.controller.session.shown.result is other
    with pytest.raises(MeloError, match="all has no values of mean"):
        small_viewer.run(Action("color", ("mean",)))
