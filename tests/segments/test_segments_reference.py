"""Segments of deposited structures."""

from functools import cache

import numpy as np
import pytest

import melo_core
from melo_core.segments import find_segments
from tests.reference import protein, rows

pytestmark = pytest.mark.slow


@cache
def segments_of(a, b, chains="A", chains_b=None):
    return melo_core.compare(protein(a, chains), protein(b, chains_b or chains)).segments


def labels(chain, ranges):
    """The labels of ranges written '1-29,80-112'."""
    bounds = [map(int, piece.split("-")) for piece in ranges.split(",")]
    return {f"{chain}:{number}" for first, last in bounds for number in range(first, last + 1)}


def holder(segments, chain, ranges):
    """The segment with most of these residues, and its share of those that are paired."""
    wanted = labels(chain, ranges)
    counts = [len(wanted.intersection(segment.residues)) for segment in segments]
    return segments[np.argmax(counts)], max(counts) / sum(counts)


def turn(one, other):
    return one.fit.inverse().then(other.fit).angle_deg


def rigid(segments):
    return [segment for segment in segments if segment.kind == "rigid"]


@pytest.mark.parametrize("row", rows("reference/motions.tsv"))
def test_the_reference_motions(row):
    segments = segments_of(row["a"], row["b"], row["chains"])
    fixed, fixed_share = holder(segments, row["chains"], row["fixed"])
    assert len(segments) <= 6
    if not row["moving"]:
        assert (fixed.kind, fixed_share, rigid(segments)) == ("core", 1, [])
        return
    moving, moving_share = holder(segments, row["chains"], row["moving"])
    expected = pytest.approx(float(row["rotation_deg"]), abs=5)
    assert min(fixed_share, moving_share) >= 0.85
    assert "flexible" not in (fixed.kind, moving.kind)
    assert turn(fixed, moving) == expected
    if "core" in (fixed.kind, moving.kind):
        assert fixed.rotation_deg + moving.rotation_deg == expected


def test_in_the_whole_ap2_complex_c_mu2_turns_by_127_degrees_against_n_mu2():
    segments = segments_of("2vgl", "2xa7", "A,B,M,S")
    n_mu2, share = holder(segments, "M", "1-127")
    c_mu2 = [segment for segment in rigid(segments) if set(segment.residues) <= labels("M", "159-435")]
    assert share >= 0.85
    assert sum(len(segment.residues) for segment in c_mu2) >= 200
    for segment in c_mu2:
        assert segment.anchor == n_mu2.name
        assert segment.anchor_rotation_deg == pytest.approx(127, abs=5)


@pytest.mark.parametrize(
    ("a", "b", "fixed", "moving"),
    [
        ("1adg", "2ohx", "1-170,325-374", "180-290"),
        ("1dpe", "1dpp", "1-255,485-507", "265-475"),
        ("1urp", "2dri", "108-230", "1-100,240-260"),
        ("2lao", "1lst", "1-85,195-238", "95-185"),
        ("1ks9", "1yjq", "1-165", "185-291"),
    ],
)
def test_a_two_domain_protein_has_one_moving_part(a, b, fixed, moving):
    segments = segments_of(a, b)
    (domain,) = rigid(segments)
    assert holder(segments, "A", fixed) == (segments[0], pytest.approx(1, abs=0.05))
    assert holder(segments, "A", moving) == (domain, pytest.approx(1, abs=0.05))


@pytest.mark.parametrize("seed", range(3))
def test_the_slight_closure_of_alcohol_dehydrogenase_survives_added_noise(seed):
    result = melo_core.compare(protein("1adg", "A"), protein("2ohx", "A"))
    blurred = result.ca_b + np.random.default_rng(seed).normal(scale=0.6, size=result.ca_b.shape)
    positions = np.arange(len(blurred))
    (domain,) = rigid(find_segments(result.ca_a, blurred, np.zeros_like(positions), positions, result.labels_a))
    assert domain.rotation_deg == pytest.approx(result.segments[1].rotation_deg, abs=2)


@pytest.mark.parametrize("closed", ["1ake", "2eck"])
def test_adenylate_kinase_is_a_core_a_lid_and_an_nmp_domain(closed):
    _, lid, nmp = segments_of("4ake", closed)
    assert labels("A", "122-159") <= set(lid.residues) <= labels("A", "113-175")
    assert labels("A", "33-59") <= set(nmp.residues) <= labels("A", "28-72")
    assert (len(lid.hinges), len(nmp.hinges)) == (2, 2)


@pytest.mark.parametrize(("a", "b", "tip"), [("1tim", "7tim", "171-174"), ("1hhp", "1hvr", "49-51")])
def test_a_closing_loop_is_flexible(a, b, tip):
    segments = segments_of(a, b)
    loop, share = holder(segments, "A", tip)
    assert (loop.name, share, rigid(segments)) == ("F1", 1, [])
    assert len(loop.residues) <= 15


@pytest.mark.parametrize(("a", "b", "chains"), [("1mbn", "1mbo", "A"), ("1aki", "1dpx", "A"), ("4hhb", "1hho", "A,B")])
def test_other_crystals_of_a_rigid_protein_are_one_core(a, b, chains):
    assert len(segments_of(a, b, chains)) == 1


@pytest.mark.parametrize(("entry", "ordered"), [("1ael", "2-20,40-70,80-130"), ("2k39", "1-6,12-70")])
@pytest.mark.parametrize("model", [2, 3])
def test_nmr_models_differ_only_in_loops_and_tails(entry, ordered, model):
    segments = melo_core.compare(protein(entry, "A"), protein(entry, "A", model)).segments
    assert holder(segments, "A", ordered) == (segments[0], 1)
    assert not rigid(segments)


def test_the_switched_fold_of_rfah_is_flexible():
    segments = segments_of("2oug", "6c6s", "C", "D")
    assert holder(segments, "C", "2-30,55-80") == (segments[0], 1)
    switched, share = holder(segments, "C", "115-156")
    assert (switched.name, share) == ("F1", 1)


def test_the_lobes_of_calmodulin_share_no_body():
    bodies = [segment for segment in segments_of("1cll", "1cfd") if segment.kind != "flexible"]
    lobes = [[bool(labels("A", lobe) & set(body.residues)) for lobe in ("4-72", "84-147")] for body in bodies]
    assert {tuple(touched) for touched in lobes} == {(True, False), (False, True)}


def test_the_first_motion_of_the_spike_is_one_receptor_binding_domain():
    segments = segments_of("6vxx", "6vyb", "A,B,C")
    assert any(holder(segments, chain, "336-525") == (segments[1], 1) for chain in "ABC")
    assert len(segments[1].residues) < 200
    assert segments[1].rotation_deg > 50
    assert len(segments) <= 6


def test_the_arms_of_an_antibody_move_apart_from_its_stem():
    segments = segments_of("1igt", "1igy", "A,B,C,D")
    parts = [holder(segments, *part) for part in [("B", "5-110"), ("D", "5-110"), ("B", "365-470")]]
    assert len({part.name for part, _ in parts}) == 3
    assert all(part.kind != "flexible" and share >= 0.85 for part, share in parts)
