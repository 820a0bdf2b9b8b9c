"""Saved sessions, with and without the bundle."""

import pytest

import melo_core
from melo_core import palette
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from tests.chimerax_bundle.support import ensemble_file, profile, run_script
from tests.reference import ROOT
from tests.session.support import predicted_file

pytestmark = [pytest.mark.chimerax, pytest.mark.slow]

BLUE = f"{palette.HIGHLIGHTS[0]:06x}"
# What release 0.1.0 shows for tests/stored/format1.cxs.
RELEASED = {
    "melo": 0.41543997926858833,
    "vss": 0.06871681153791642,
    "sps": 0.41543997926858833,
    "rmsd": 3.644824089072786,
    "pairs": 71,
}
PANEL = "session.melo.tool.panel"
NUMBERS = "{name: result.to_dict() for name, result in session.melo.controller.results().items()}"


def save_and_open(chimerax, folder):
    chimerax.run(f'save "{folder / "saved.cxs"}"', "close session")
    assert chimerax("not session.melo.controller.results() and session.melo.tool is None")
    chimerax.open(folder / "saved.cxs")


def test_a_session_restores_every_result_without_computing_and_the_scene_beneath(chimerax, tmp_path):
    chimerax.run(f'open "{ADK_OPEN}"', "move x 60 models #3", "rainbow")
    own = chimerax("scene()")
    chimerax.run("melo #3 to #2 name other color displacement", "melo #1 to #2 name lid color c")
    chimerax.run("melo highlight S1 axis true", "melo panel signed true")
    state = (
        f"scene(), {NUMBERS}, shown().name, len(atoms('melo_first')), session.melo.controller.session.map_style.signed"
    )
    before = chimerax(state)
    chimerax(
        "from melo_core import dssp; from chimerax.melo.instance import exposed_areas; dssp.use_area_function(abs)"
    )
    try:
        save_and_open(chimerax, tmp_path)
        assert chimerax(state) == before and chimerax(f"{PANEL}.isVisible()")
        chimerax.run("melo show other")
    finally:
        chimerax("dssp.use_area_function(exposed_areas)")
    assert "Å" in chimerax("key_labels()[0]")
    chimerax.run("melo reset position true")
    assert chimerax("scene() | {'attributes': 0}") == own | {"attributes": 0}


def test_saving_leaves_the_scene_and_the_users_key_as_they_were(chimerax, tmp_path):
    for users_key in ([], ["key red:0 blue:mine"]):
        chimerax.run("melo #1 to #2", *users_key)
        before = chimerax("scene(), plain_key_labels()")
        chimerax.run(f'save "{tmp_path / "saved.cxs"}"')
        assert chimerax("scene(), plain_key_labels()") == before
        save_and_open(chimerax, tmp_path)
        assert chimerax("scene(), plain_key_labels()") == before


def test_a_morph_and_a_figure_are_still_ours_after_reopening(chimerax, tmp_path):
    own = chimerax("scene()")
    chimerax.run("melo #1 to #2", "melo figure", "melo morph 5")
    save_and_open(chimerax, tmp_path)
    chimerax.run("melo highlight A:10-20")
    assert chimerax("ribbon('#3:10-20')") == [BLUE]
    chimerax.run("melo reset position true")
    assert chimerax("scene() | {'attributes': 0}") == own | {"attributes": 0}
    assert chimerax("session.main_view.background_color[:3].tolist()") == [0, 0, 0]


def test_a_session_restores_a_series_and_leaves_a_closed_panel_closed(empty, tmp_path):
    empty.open(ensemble_file(tmp_path))
    scores = empty("[frame.sps for frame in run(session, 'melo states #1 panel false').frames]")
    save_and_open(empty, tmp_path)
    assert empty("[frame.sps for frame in shown().result.frames]") == scores
    assert empty("session.melo.tool is None")
    assert empty("run(session, 'melo frame 2').sps") == pytest.approx(scores[1])


def test_coordinate_sets_keep_their_cluster_colours_and_the_users_beneath(empty, tmp_path):
    empty.run(f'open "{ensemble_file(tmp_path)}" coordsets true', "color #1 #123456")
    empty.run("melo states #1 color cluster panel false", "coordset #1 2")
    empty("drawn()")
    save_and_open(empty, tmp_path)
    for frame, cluster in ((3, 1), (2, 2)):
        empty.run(f"coordset #1 {frame}")
        assert empty("drawn(); ribbon('#1')") == [f"{palette.cluster_color(cluster):06x}"]
    empty.run("melo reset")
    assert empty("drawn(); ribbon('#1')") == ["123456"]


@pytest.mark.parametrize("edit", ["close #1", "close #2", "delete #1:100-140 #2:1-5", "delete #1"])
def test_saving_outlives_closing_and_deleting(chimerax, tmp_path, edit):
    own = chimerax("ribbon('#1'), ribbon('#2')")
    chimerax.run("melo #1 to #2", "melo highlight S1 mark A:120+A:3", edit)
    save_and_open(chimerax, tmp_path)
    chimerax.run("melo show ghost none", "melo highlight A:150-155")
    assert chimerax("ribbon(':150-155')") == [BLUE] and BLUE not in chimerax("ribbon(':149,156')")
    chimerax.run("melo reset")
    assert chimerax("ribbon('#1'), ribbon('#2')") in (own, [[], own[1]], [own[0], []])


def test_every_session_opens_where_the_bundle_is_absent(chimerax, tmp_path):
    files = [tmp_path / f"{name}.cxs" for name in ("compared", "closed", "again", "edited")]
    chimerax.run("melo #1 to #2", "melo highlight S1 S2 axis true", f'save "{files[0]}"')
    colors, labels = chimerax("ribbon('#1'), key_labels()[1:]")
    chimerax.run(f'open "{ADK_OPEN}"', "close #1,2", f'save "{files[1]}"')
    code = f"""
answer = [session.toolshed.find_bundle("ChimeraX-MELO", session.logger) is None]
run(session, 'open "{files[1]}"')
answer.append(scene()["models"])
run(session, 'open "{files[0]}"')
answer += [ribbon("#1"), len(atoms("::melo_sps>0.2")) > 0, plain_key_labels()]
run(session, 'save "{files[2]}"; delete :1-9; save "{files[3]}"')
"""
    answer, output = run_script(profile("without_melo"), tmp_path, code)
    assert answer == [True, chimerax("scene()['models']"), colors, True, labels]
    assert "WARNING" not in output and "ERROR" not in output
    for saved_there in files[2:]:
        chimerax.open(saved_there)
        chimerax.run("melo highlight A:20-22")
        assert chimerax("ribbon('#1:20-22')") == [BLUE] and BLUE not in chimerax("ribbon(':19,23')")


def test_a_session_can_be_combined_with_an_open_comparison(chimerax, tmp_path):
    chimerax.run("melo #1 to #2 name theirs", f'save "{tmp_path / "other.cxs"}"', "close session")
    chimerax.open(ADK_CLOSED, ADK_OPEN)
    own = chimerax("ribbon('#1')")
    chimerax.run("melo #1 to #2 name ours", f'open "{tmp_path / "other.cxs"}" combine true')
    save_and_open(chimerax, tmp_path)
    assert chimerax("len(all_structures(session)), list(session.melo.controller.results())") == [4, ["ours", "theirs"]]
    chimerax.run("melo reset")
    assert chimerax("ribbon('#1')") == own


@pytest.mark.parametrize(
    ("name", "spoilt", "message"),
    [("FORMAT", "99", "saved by a newer MELO"), ("pack", "lambda data: 'abc'", "is damaged")],
    ids=["newer", "damaged"],
)
def test_a_state_that_cannot_be_opened_gives_one_line_and_is_saved_again(chimerax, tmp_path, name, spoilt, message):
    chimerax.run("melo #1 to #2")
    chimerax(f"from melo_core.session import storage; kept = storage.{name}; storage.{name} = {spoilt}")
    try:
        chimerax.run(f'save "{tmp_path / "spoilt.cxs"}"')
    finally:
        chimerax(f"storage.{name} = kept")
    chimerax.open(tmp_path / "spoilt.cxs")
    assert chimerax.log.count(message) == 1
    assert chimerax("len(all_structures(session)), shown(), len(session.melo.viewer.objects)") == [2, None, 0]
    unopened = "[each._melo_unopened for each in all_structures(session)]"
    texts = chimerax(unopened)
    save_and_open(chimerax, tmp_path)
    assert message in chimerax.log and chimerax(unopened) == texts
    chimerax.run("melo #2 to #1 name new")
    save_and_open(chimerax, tmp_path)
    assert chimerax("shown().name") == "new" and chimerax(unopened) == texts


def test_a_file_declares_plddt_as_in_the_shell_and_still_does_in_a_saved_session(empty, tmp_path):
    file = predicted_file(tmp_path)
    expected = melo_core.compare(melo_core.read(file), melo_core.read(ADK_CLOSED))
    empty.open(file, ADK_CLOSED)
    assert empty("run(session, 'melo #1 to #2').headline") == expected.headline
    save_and_open(empty, tmp_path)
    assert empty("run(session, 'melo #1 to #2').a.plddt.tolist()") == expected.a.plddt.tolist()


def test_no_output_replaces_the_file_of_a_model(empty, tmp_path):
    empty.open(ADK_OPEN, ADK_CLOSED)
    empty.run("melo #1 to #2", f'melo morph 2 file "{tmp_path / "morph.pdb"}"', "close session")
    before = (tmp_path / "morph.pdb").read_bytes()
    empty.open(tmp_path / "morph.pdb")
    empty.run("melo #1.1 to #1.2")
    assert "morph.pdb" in empty(f"""refusal('melo morph 3 file "{tmp_path / "morph.pdb"}"')""")
    assert (tmp_path / "morph.pdb").read_bytes() == before


def test_a_stored_session_of_format_1_opens(empty):
    """It holds residues 105-175 of both examples, after melo states, melo frame 2 and a highlight."""
    empty.open(ROOT / "tests" / "stored" / "format1.cxs")
    assert "computed" in empty.log
    assert empty(f"{PANEL}.isVisible(), shown().frame, [frame.sps for frame in shown().result.frames]") == [
        True,
        1,
        [0, pytest.approx(RELEASED["sps"], abs=1e-9)],
    ]
    assert empty(f"{{name: getattr(shown().comparison, name) for name in {list(RELEASED)}}}") == pytest.approx(
        RELEASED, abs=1e-6
    )
    assert empty("[(each.name, len(each.indices)) for each in shown().comparison.segments]") == [
        ["core", 43],
        ["S1", 28],
    ]
    assert empty("len(atoms('melo_first').unique_residues), plain_key_labels()") == [12, None]
    assert {"MELO marks", "MELO key"} <= set(empty("scene()['models']"))
    assert empty("run(session, 'melo frame 2').sps") == pytest.approx(RELEASED["sps"], abs=1e-4)
    empty.run("melo reset")
    assert empty("ribbon('#1'), ribbon('#2'), key_labels()") == [["ff0000"], ["ffff00"], None]
