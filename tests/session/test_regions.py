"""The user's regions, measuring, and names as places."""

import numpy as np
import pytest

import melo_core
from melo_core import MeloError
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from melo_core.model.ranges import find_pairs
from melo_core.plots.drawing import Text
from melo_core.plots.figures import comparison_drawing
from melo_core.session.commands import Action
from tests.landmarks.support import entry
from tests.memory_viewer import MemoryViewer

OPEN, CLOSED = melo_core.read(ADK_OPEN), melo_core.read(ADK_CLOSED)
LID, NMP = list(range(116, 164)), list(range(29, 60))


@pytest.fixture
def viewer():
    return MemoryViewer(open=[OPEN], closed=[CLOSED], other=[CLOSED])


@pytest.fixture(scope="module")
def named():
    regions = {"lid": "A:117-164", "lid tip": "A:140-150", "CORE": "A:1-29", "S1": "A:1-5", "<b>$x$": "A:190-214"}
    return melo_core.compare(OPEN, CLOSED, regions=regions)


def run(viewer, command, *arguments, **options):
    return viewer.controller.run(Action(command, arguments, options))


def regions_of(result):
    return {region.name: region.indices.tolist() for region in result.regions}


@pytest.mark.parametrize(
    "regions",
    [
        "lid=closed/A:117-164 NMP=A:30-40,41-60",
        "lid = A:117-130+131-164,NMP=open/A:30-60",
        {"lid": "A:117-164", "NMP": "closed/A:30-60"},
    ],
)
def test_regions_are_ranges_or_selections_in_either_structure(viewer, regions):
    assert regions_of(run(viewer, "compare", "open", "closed", regions=regions)) == {"lid": LID, "NMP": NMP}


def test_regions_outlast_another_fit_and_its_undoing(viewer):
    run(viewer, "compare", "open", "closed", regions="lid=A:117-164")
    refitted = run(viewer, "show", fit="lid")
    assert refitted.still.tolist() == regions_of(refitted)["lid"] == LID
    assert refitted.regions[0].shift < 1.5
    viewer.undo_steps[-1][-2]()
    assert run(viewer, "measure", "lid").shift > 10


@pytest.mark.parametrize(
    ("regions", "cause"),
    [("nope", "no nope"), ("other", "neither structure"), ("x=A:900-910", "No paired"), ("x=A:1 x=A:2", "Two regions")],
)
def test_a_bad_region_changes_nothing(viewer, regions, cause):
    with pytest.raises(MeloError, match=cause):
        run(viewer, "compare", "open", "closed", regions=regions)
    assert not viewer.controller.session.results


def test_a_series_refuses_regions_but_its_members_are_measured(viewer):
    with pytest.raises(MeloError, match="needs two structures"):
        run(viewer, "compare", "open other", "closed", regions="lid=A:117-164")
    run(viewer, "compare", "open other", "closed")
    member = run(viewer, "frame", 1)
    region = run(viewer, "measure", "closed/A:117-164", "lid")
    assert region.largest_shift == pytest.approx(member.displacement[LID].max())
    assert viewer.reports[-1].headline == region.text
    assert region.text.startswith("The lid (A:117-164)")


def test_a_selection_goes_before_a_region_of_its_name(viewer):
    run(viewer, "compare", "open", "closed", regions="closed=A:1-9 other=A:20-29")
    assert len(run(viewer, "measure", "closed").indices) == 214
    assert len(run(viewer, "measure", "other").indices) == 10  # that selection lies in neither structure


def test_names_are_places(named):
    assert find_pairs(named, "LID").tolist() == LID
    assert find_pairs(named, "lid tip+A:1").tolist() == find_pairs(named, "1 lid_tip").tolist() == [0, *range(139, 150)]
    assert find_pairs(named, "CORE").tolist() == list(range(29))
    for segment in named.segments[:2]:
        assert np.array_equal(find_pairs(named, segment.name), segment.indices)


@pytest.mark.slow
def test_a_landmark_is_held_still_beside_the_users_regions():
    viewer = MemoryViewer(a=[entry("4ek3A")], b=[entry("1finA")])
    result = run(viewer, "compare", "a", "b", fit="alphaC+activation loop+site", regions="site=A:80-84")
    regions = regions_of(result)
    assert result.still.tolist() == sorted({*regions["αC"], *regions["activation loop"], *regions["site"]})
    assert "A:51" in run(viewer, "measure", "alphaC").residues  # the glutamate of CDK2's PSTAIRE helix


@pytest.mark.parametrize("figure", ["shift_map", "displacement", "vss_plot"])
def test_plots_show_the_names(named, figure):
    assert {"lid", "CORE", "<b>$x$"} <= {
        item.text for item in comparison_drawing(named, figure).items if isinstance(item, Text)
    }
