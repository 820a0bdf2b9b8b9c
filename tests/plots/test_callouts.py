"""The picture follows the words: the view, the colours and the labels that all pictures share."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest

import melo_core
from melo_core import palette
from melo_core.callouts import callouts, close_up_names
from melo_core.coloring import Coloring, pair_colors
from melo_core.export.scene import Scene
from melo_core.model.ranges import Link, with_link
from melo_core.session.overlay import Label, placed_labels
from tests import models
from tests.landmarks.support import entry
from tests.models import adk, clean, compared
from tests.reference import shared


@cache
def pair(a, b, collection="stories"):
    return melo_core.compare(entry(a, collection), entry(b, collection))


def seen(result, number):
    """Where a residue of the first structure is on the screen, from the middle."""
    first = result.superposition.apply(result.ca_a)
    return result.view @ (first[result.labels_a.tolist().index(number)] - first.mean(axis=0))


def color_at(result, *labels):
    colors, _ = pair_colors(result, Coloring("segments"))
    return [colors[result.labels_a.tolist().index(label)] for label in labels]


@pytest.mark.slow
def test_a_receptor_stands_with_its_outside_up_and_tm6_in_front():
    result = pair("2rh1A", "3sn6R", "changes")
    # Trp99 and Cys191 are extracellular, and Arg131 and Glu268 form the ionic lock on the inside.
    assert min(seen(result, label)[1] for label in ("A:99", "A:191")) > 15
    assert max(seen(result, label)[1] for label in ("A:131", "A:268")) < -10
    assert seen(result, "A:272")[2] > 0
    first = callouts(result)[0]
    assert (first.text, first.has_arrow) == ("TM6 14 Å", True)
    assert np.linalg.norm(result.view[:2] @ (first.tip - first.tail)) > 12


@pytest.mark.slow
def test_the_findings_in_one_flexible_segment_have_their_own_colours_and_names():
    result = pair("1e0sA_ca", "2a5fA")
    assert len(set(color_at(result, "A:40", "A:55", "A:70", "A:120"))) == 4
    assert pair_colors(result, Coloring("segments"))[1].labels == ("core", "interswitch", "switch I", "switch II")


@pytest.mark.slow
def test_a_shift_in_the_core_is_coloured_and_labelled_only_if_the_headline_names_it():
    result = pair("4q21A", "5p21A")
    assert [each.text for each in callouts(result)] == ["switch II 10 Å", "switch I 5.0 Å"]
    switch_1, interswitch, switch_2 = color_at(result, "A:33", "A:45", "A:66")
    assert interswitch == palette.CORE and len({switch_1, interswitch, switch_2}) == 3


@pytest.mark.slow
def test_without_a_change_the_largest_shift_is_in_front_and_has_no_arrow():
    result = pair("1a3nB", "1hhoB")
    assert [(each.text, each.has_arrow) for each in callouts(result)] == [("B:144-146 3.6 Å", False)]
    assert seen(result, "B:146")[2] > 0


@pytest.mark.slow
def test_a_ring_stands_on_its_axis_in_one_colour_without_the_axes_of_segments():
    result = melo_core.compare(*(melo_core.read(shared(f"stories/ring/ring{k}.pdb.gz")) for k in (0, 1)))
    heights = [(result.ca_b[result.pairing.chain == k][20:150] @ result.view[1]).mean() for k in range(5)]
    assert np.ptp(heights) < 1
    assert len(set(pair_colors(result, Coloring("segments"))[0])) == 1
    assert [each.text for each in callouts(result)] == ["each subunit 12°"]
    assert not any(segment["axis"] for segment in Scene(result).to_dict()["segments"])


@pytest.mark.parametrize(("first", "last"), [(40, 50), (140, 150), (186, 194)])
def test_a_loop_is_in_front_with_its_arrow_across_the_screen_in_any_frame(first, last):
    atoms, inside = adk(), models.within(adk(), first, last)
    bulge = np.sin(np.pi * (atoms.number - first + 1) / (last - first + 2))[:, None] * (0, 8, 0)
    bulge *= 1 + (atoms.number[:, None] - first) / 100  # so that no two residues move equally far
    bent = models.edited(atoms, inside, xyz=atoms.xyz + bulge)
    result, turned = (compared(atoms, each) for each in (bent, models.moved(bent, turn=(70, 20, 130))))
    callout, peak = callouts(result)[0], result.findings[0].peak
    assert seen(result, peak)[2] > 0
    assert np.linalg.norm(result.view[:2] @ (callout.tip - callout.tail)) > 6
    assert seen(turned, peak) == pytest.approx(seen(result, peak), abs=0.05)


def test_a_close_up_names_both_residues_of_a_contact():
    contact = next(each for each in clean().contacts if each.indices == (30, 84))
    names = close_up_names(clean(), (contact.rows_a, contact.rows_b), (contact.dashes_a, contact.dashes_b))
    assert {each.text for each in names} == {"Thr31", "Gly85"}


def test_labels_at_one_place_do_not_cover_each_other():
    ends = np.array([[200.0, 200, 0], [150, 150, 0]])
    labels = [Label("switch II 10 Å", ends, 0, style) for style in ("finding", "finding", "name", "number")]
    placed = list(placed_labels(labels, lambda points: points[:, :2], (400, 400), 12, (0, 0, 0)))
    assert len(placed) == 4
    for (first, at), (second, other) in combinations(placed, 2):
        assert np.any((at + first.size <= other) | (other + second.size <= at))


def test_only_the_place_of_a_finding_is_a_link():
    text, pairs = "Switch II moves, and switch I too.", np.arange(3)
    cell = with_link(text, "switch I", pairs)
    assert [getattr(each, "text", each) for each in cell] == ["Switch II moves, and ", "switch I", " too."]
    assert isinstance(with_link(text, "switch II", pairs)[1], Link)
    assert with_link(text, "", pairs) == [text]
