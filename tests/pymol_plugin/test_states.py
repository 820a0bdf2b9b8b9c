"""Ensembles, trajectories and rankings in real, headless PyMOL."""

import numpy as np
import pytest

import melo_core
from melo_core import palette
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from tests.pymol_plugin.support import (
    IN_PYMOL,
    apart,
    assert_restored,
    atoms,
    cmd,
    colors,
    controller,
    scene,
    with_color,
)
from tests.reference import protein, structure

pytestmark = IN_PYMOL
EXPECTED = melo_core.compare(melo_core.read(ADK_OPEN), melo_core.read(ADK_CLOSED))
CORE = "name CA and resi 1-25+80-110"


@pytest.fixture(params=[0, 1], ids=["one set of atoms", "discrete"])
def movie(request):
    """Closed, open and closed again, each turned its own way."""
    for state, path in enumerate((ADK_CLOSED, ADK_OPEN, ADK_CLOSED), start=1):
        cmd.load(str(path), "movie", state=state, discrete=request.param)
        cmd.rotate("x", 50 * state, "movie", state=state, camera=0)


def off_core(state):
    offsets = cmd.get_coords(f"movie and {CORE}", state) - cmd.get_coords(f"movie and {CORE}", 1)
    return np.sqrt(np.mean(np.sum(offsets**2, axis=1)))


def test_states_are_scored_clustered_and_superposed_and_can_be_moved_back(movie):
    before, places = scene(), cmd.get_coords("movie", 0)
    series = cmd.melo_states("movie")
    assert [frame.sps for frame in series.frames] == pytest.approx([0, EXPECTED.sps, 0], abs=1e-4)
    assert [frame.cluster for frame in series.frames] == [1, 2, 1]
    assert (off_core(2) < 2.5, off_core(3) < 0.01) == (True, True)
    painted = palette.change_colors(series.mean_sps, controller().legend.maximum).tolist()
    assert set(colors("movie")) == set(painted)
    cmd.melo_reset(position=1)
    assert_restored(before)
    assert cmd.get_coords("movie", 0) == pytest.approx(places, abs=0.01)


def test_a_frame_opens_in_full_and_the_marker_follows_the_viewers_own(movie):
    before = cmd.get_coords("movie", 0)
    cmd.melo_states("movie", transform=0)
    assert cmd.melo_frame(2).segments[1].rotation_deg == pytest.approx(EXPECTED.segments[1].rotation_deg, abs=0.1)
    assert (cmd.get_state(), controller().current_frame()) == (2, 1)
    cmd.frame(3)
    assert controller().current_frame() == 2
    assert np.array_equal(cmd.get_coords("movie", 0), before)
    assert [frame.sps > 0.5 for frame in cmd.melo_states("movie", state=2).frames] == [True, False, True]
    cmd.frame(2)
    assert cmd.melo_states("movie", "movie", state=-1).reference == "movie frame 2"


def test_each_state_takes_the_colour_of_its_cluster_until_a_reset(movie):
    cmd.melo_states("movie", color="cluster")
    found = [cmd.get("cartoon_color", "movie", state) for state in (1, 2, 3)]
    assert found == [f"0x{palette.cluster_color(number):06x}" for number in (1, 2, 1)]
    cmd.melo_reset()
    assert {cmd.get("cartoon_color", "movie", state) for state in (1, 2, 3)} == {"default"}


def test_several_objects_given_to_melo_are_a_series_and_an_open_member_is_not_buried():
    cmd.create("model_1", "open")
    cmd.create("model_2", "closed")
    cmd.translate([40, 0, 0], "model_2", camera=0)
    series = cmd.melo("model_*", "closed")
    assert [(frame.name, frame.sps > 0.5) for frame in series.frames] == [("model_1", True), ("model_2", False)]
    assert apart("model_2", "closed") < 0.01
    cmd.melo_color("cluster")
    assert [set(colors(frame.name)) for frame in series.frames] == [
        {palette.cluster_color(f.cluster)} for f in series.frames
    ]
    cmd.melo_frame(1)
    assert cmd.get_object_list("(model_* and visible)") == ["model_1"]
    cmd.melo_color("mean")
    assert cmd.get_object_list("(model_* and visible)") == ["model_1", "model_2"]


def test_of_crystals_with_two_copies_only_the_superposed_ones_are_in_sight():
    for name in ("4ake", "1ake", "2eck"):
        cmd.load(str(structure(name)), name)
    cmd.melo_states("4ake 1ake 2eck")
    for name in ("1ake", "2eck"):
        assert apart(f"{name} and visible and {CORE}", f"4ake and visible and {CORE}") < 2.5
    cmd.melo_states("(1ake or 2eck) and chain B", "4ake and chain A", fit="4ake and chain A and resi 120-160")
    for name in ("1ake", "2eck"):
        assert apart(*(f"{each} and visible and name CA and resi 120-160" for each in (name, "4ake"))) < 1


def test_a_list_of_objects_goes_on_past_a_bad_one():
    cmd.create("stub", "open and resi 1-2")
    by_name = {frame.name: frame for frame in cmd.melo_states("open stub closed", "closed").frames}
    assert by_name["open"].sps == pytest.approx(EXPECTED.sps, abs=1e-4)
    assert "Too few" in by_name["stub"].error


def test_ensemble_scores_equal_those_of_the_files_models():
    cmd.load(str(structure("1l2y")), "cage")
    frames = cmd.melo_states("cage").frames
    expected = melo_core.compare(protein("1l2y", model=17), protein("1l2y"))
    assert len(frames) == 38
    assert (frames[16].vss, frames[16].sps) == pytest.approx((expected.vss, expected.sps), abs=1e-3)


def test_mammoth_ranks_models_and_superposes_a_single_one(capsys):
    cmd.create("model_same", "closed and name CA")
    cmd.create("model_open", "open")
    ranking = cmd.mammoth("closed", "model_*")
    assert [entry.name for entry in ranking.entries] == ["model_same", "model_open"]
    assert "-ln P" in capsys.readouterr().out

    cmd.rotate("y", 100, "model_open", camera=0)
    found = cmd.mammoth("closed", "model_open").entries[0].mammoth
    core = [f"{name} and melo_matched and name CA" for name in ("model_open", "closed")]
    assert cmd.count_atoms(core[0]) == found.matched == len(with_color(palette.HIGHLIGHTS[0]))
    assert apart(*core) == pytest.approx(found.rmsd, abs=1e-3)


def test_a_comparison_stays_at_hand_after_a_ranking():
    cmd.melo("open", "closed")
    cmd.mammoth("closed", "open")
    cmd.melo_color("segments")
    assert palette.CORE in colors("open")


def test_many_objects_are_asked_together_with_the_same_outcome_as_one_by_one(monkeypatch):
    from melo_pymol import objects

    for number in range(8):
        name = f"m{number}"
        cmd.create(name, f"{('open', 'closed')[number % 2]} and resi {number + 1}-214", zoom=0)
        cmd.color(number + 2, f"{name} and resi 1-99")
        cmd.rotate("y", 30 * number, camera=0, **{"object" if number % 3 else "selection": name})
    cmd.group("some", "m5 m2")
    cmd.order("m7 m1 open", location="top")
    before, outcomes, calls, alter = scene(), [], [], cmd.alter
    monkeypatch.setattr(cmd, "alter", lambda *given, **named: calls.append(given[1]) or alter(*given, **named))
    for many in (100, 1):
        monkeypatch.setattr(objects, "MANY", many)
        calls.clear()
        scores = [frame.sps for frame in cmd.melo_states("m*", "closed", fit="A:10-29").frames]
        paintings = sum(each.startswith("color") for each in calls)
        outcomes.append((scores, cmd.get_coords("polymer"), atoms("polymer", "color"), paintings))
        cmd.melo_reset(position=1)
        assert_restored(before)
    single, together = outcomes
    assert together[0] == pytest.approx(single[0], abs=1e-4)
    assert together[1] == pytest.approx(single[1], abs=0.01)
    assert np.mean(np.equal(together[2], single[2])) > 0.99  # moving back and forth rounds the coordinates
    assert (single[3], together[3]) == (9, 2)


def test_a_playing_morph_does_not_choose_the_state_of_other_objects(tmp_path):
    for state in (1, 2, 3, 4):
        cmd.create("four", "open", 1, state, zoom=0)
    cmd.frame(3)
    before = scene()
    for _ in range(2):
        assert cmd.melo("four", "closed").name_a == "four state 3"
        cmd.melo_morph(3)
    cmd.save(str(tmp_path / "morph.pse"))
    cmd.load(str(tmp_path / "morph.pse"))
    cmd.melo_reset(position=1)
    assert_restored(before)
    cmd.melo_states("four", "closed")
    cmd.melo_frame(2)
    cmd.melo_morph(3)
    assert controller().current_frame() == 1
    cmd.melo_frame(4)
    assert cmd.get_state() == 4


def test_the_users_own_colours_of_states_come_back_from_beneath_those_of_clusters(movie, tmp_path):
    for state, color in ((1, "green"), (2, "0x123456")):
        cmd.set("cartoon_color", color, "movie", state)
    before = [cmd.get("cartoon_color", "movie", state) for state in (1, 2, 3)]
    cmd.melo_states("movie", color="cluster")
    assert cmd.get("cartoon_color", "movie", 1) != before[0]
    cmd.save(str(tmp_path / "clusters.pse"))
    cmd.load(str(tmp_path / "clusters.pse"))
    cmd.melo_reset()
    assert [cmd.get("cartoon_color", "movie", state) for state in (1, 2, 3)] == before
