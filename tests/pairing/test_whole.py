"""What counts as the whole complex: images of a cell, assemblies, interfaces, and chains without a partner."""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import melo_core
from melo_core.base import progress
from melo_core.base.options import Options
from melo_core.pairing import choose_context, folds, pair_proteins
from melo_core.structure import Cell, Protein
from tests.models import (
    ZERO,
    adk,
    built,
    centred,
    chains_of,
    compared,
    edited,
    labelled,
    moved,
    only,
    part,
    refusal,
    ring,
)
from tests.pairing.constructs import trace, traces
from tests.reference import protein, shared

OPEN = only(adk(), "CA")
SMALL = part(OPEN, 1, 110)
BOX, CRYSTAL = Cell(110, 120, 130, 90, 100, 90), Cell(90, 90, 140, 90, 90, 120, "P 61")


def in_cell(parts, cell):
    return Protein.from_atoms(labelled(parts), "packed", cell=cell)


def left_over(result):
    return [(left.side, left.kind, left.chain) for left in result.unpaired]


@pytest.mark.parametrize("cell", [BOX, CRYSTAL], ids=["box", "crystal"])
@pytest.mark.parametrize("seed", [0, 2, 4])
def test_subunits_in_other_images_have_not_moved(cell, seed):
    random, subunits = np.random.default_rng(seed), ring(SMALL, 4, 17)
    images = list(subunits)
    for index in random.permutation(4)[: 1 + seed % 3]:
        turn = cell.operators[random.integers(len(cell.operators))]
        images[index] = replace(
            images[index], xyz=turn.apply(images[index].xyz) + random.choice([-1, 1], 3) @ cell.vectors
        )
    packed, whole = in_cell(images, cell), labelled([moved(atoms, (20, 50, 0)) for atoms in subunits])
    for result in (compared(packed, whole), compared(whole, packed)):
        assert (result.pairs, result.rmsd < 0.01) == (440, True)
        assert any("no motion" in note for note in result.notes)


def test_an_image_keeps_the_motion_that_it_has():
    first, second = ring(SMALL, 2, 12)
    slid = moved(second, shift=(0, 0, 6))
    found = compared(in_cell([first, moved(slid, shift=BOX.vectors[1])], BOX), labelled([first, second]))
    assert found.sps == pytest.approx(compared(labelled([first, slid]), labelled([first, second])).sps)


@pytest.mark.parametrize("cell", [None, BOX, CRYSTAL], ids=["no cell", "box", "crystal"])
def test_the_score_of_a_dissociating_dimer_keeps_rising(cell):
    first, second = (trace("7tim", label) for label in "AB")
    away = second.xyz.mean(axis=0) - first.xyz.mean(axis=0)
    frames = [in_cell([first, moved(second, shift=away * step)], cell) for step in (0, 0.1, 0.3, 0.6, 1, 2)]
    scores = [compared(frame, frames[0]).sps for frame in frames]
    assert np.all(np.diff(scores) > 0)
    assert [compared(frames[0], frame).sps for frame in frames] == pytest.approx(scores)


def test_haemoglobin_that_falls_into_halves_has_changed():
    """The manual's promise on large interfaces, which here is the sum of small ones."""
    whole = traces("4hhb")
    apart = edited(whole, np.isin(whole.chain, ["C", "D"]), xyz=whole.xyz + np.array([70, 0, 0]))
    assert compared(whole, apart).pairs == 574


def test_chains_that_touch_in_the_reference_of_a_series_stay_together():
    weak, apart = (built(labelled([centred(SMALL), moved(centred(SMALL), shift=(x, 0, 0))])) for x in (28, 70))
    assert len(pair_proteins(apart, weak, Options()).copies) == 2
    assert len(pair_proteins(apart, weak, Options(), series=True).copies) == 1
    assert len(pair_proteins(protein("1ake"), protein("4ake"), Options(), series=True).copies) == 2


def test_the_order_of_chains_changes_no_score():
    a, b = protein("6byy"), protein("6bz1")
    expected = compared(a, b)
    found = compared(chains_of(a.atoms, "DBCA"), chains_of(b.atoms, "BADC"))
    assert sorted(found.chain_map) == expected.chain_map
    assert (found.vss, found.sps) == pytest.approx((expected.vss, expected.sps))


@pytest.mark.slow
def test_120_separate_copies_each_keep_their_label_and_see_only_themselves():
    random = np.random.default_rng(0)

    def crystal():
        noisy = (replace(SMALL, xyz=SMALL.xyz + random.normal(scale=0.1, size=(110, 3))) for _ in range(120))
        places = zip(noisy, np.ndindex(4, 5, 6), strict=True)
        parts = [moved(centred(atoms), random.normal(size=3) * 90, np.multiply(place, 80)) for atoms, place in places]
        return built(labelled(parts, [f"c{number}" for number in range(120)]))

    paired = pair_proteins(crystal(), crystal(), Options())
    names = [[(match.a.name, match.b.name) for match in copy.matches] for copy in paired.copies]
    assert names == [[(f"c{number}", f"c{number}")] for number in range(120)]
    assert {len(choose_context(paired.a, paired.b, copy, "auto").a) for copy in paired.copies} == {110}


def test_a_selection_is_described_like_the_file_that_was_cut_from_it():
    selection = edited(adk(), selected=adk().number <= 100)
    assert (
        compared(selection, part(adk(), 1, 100)).melo
        < ZERO
        < compared(selection, part(adk(), 1, 100), context="object").melo
    )


def test_coverage_counts_the_missing_half_but_no_crystal_copy():
    half = compared(protein("4hhb"), protein("1hho"))
    assert (half.coverage_a, half.coverage_b) == (0.5, 1)
    assert left_over(half) == [("a", "copy", "C"), ("a", "copy", "D")]
    single = compared(protein("4ake"), protein("1ake", "A"))
    assert (single.coverage_a, left_over(single)) == (1, [("a", "crystal copy", "B")])
    assert compared(protein("1mbn"), protein("4hhb")).coverage_b == pytest.approx(0.25, abs=0.01)


def test_a_file_s_own_assembly_supplies_the_missing_chain():
    monomer, dimer = protein("1adg"), protein("2ohx")
    for result in (compared(monomer, dimer), compared(dimer, monomer)):
        assert result.pairs == 748
        assert any("assembly 1" in note for note in result.notes)
    assert compared(protein("1adg", "A"), dimer).pairs == 374
    assert compared(monomer, dimer, chain_map="A:A").pairs == compared(monomer, dimer, context="object").pairs == 374


@pytest.fixture
def without_tmtools(monkeypatch):
    monkeypatch.setitem(sys.modules, "tmtools", None)


def kinases():
    return [melo_core.read(shared("cases/different_subunits") / f"{name}.pdb.gz") for name in ("one", "two")]


@pytest.mark.slow
def test_a_subunit_of_like_fold_is_named_and_not_paired():
    pytest.importorskip("tmtools")
    a, b = kinases()
    (like,) = pair_proteins(a, b, Options()).like_folds
    assert (like.chain_a, like.tm_score > 0.7) == ("B", True)
    assert compared(a, b, chain_map=like.chain_map).alignment == "structure"


def test_only_an_alignment_by_structure_needs_tmtools(without_tmtools):
    assert pair_proteins(*kinases(), Options()).like_folds == ()
    assert compared(edited(part(OPEN, 20, 214), residue_name="UNK"), OPEN).pairs == 195
    assert "pip install tmtools" in refusal(compared, OPEN, OPEN, align="structure")


def random_chain(length, random):
    steps = random.normal(size=(length, 3)) + np.array([1, 0, 0])
    xyz = np.cumsum(3.8 * steps / np.linalg.norm(steps, axis=1, keepdims=True), axis=0)
    rows = OPEN.take(random.integers(214, size=length))
    return edited(rows, number=np.arange(length) + 1, xyz=xyz)


@pytest.mark.slow
def test_very_long_chains_pair_or_are_refused():
    random = np.random.default_rng(0)
    long = random_chain(12_000, random)
    gapped = long.take(np.delete(np.arange(12_000), np.r_[500:510, 9000:9100]))
    found = pair_proteins(built(long), built(edited(gapped, number=np.arange(11_890) + 1)), Options()).copies[0]
    assert np.array_equal(long.xyz[found.index_a], gapped.xyz)
    assert "too long" in refusal(compared, long, random_chain(12_000, random))
    assert "too long" in refusal(compared, part(long, 1, 4500), part(long, 1, 4500), align="structure")


@pytest.mark.slow
@pytest.mark.parametrize("host", [sys.executable, "/opt/viewer/ChimeraX"], ids=["python", "viewer"])
def test_a_background_thread_aligns_in_another_process(host, monkeypatch):
    pytest.importorskip("tmtools")
    a, b = built(OPEN).chains[0], built(only(adk("closed"), "CA")).chains[0]
    expected = folds.align_structures(a, b)
    monkeypatch.setattr(sys, "executable", host)
    monkeypatch.setattr(folds, "_in_process", None)
    with ThreadPoolExecutor(1) as pool:
        found = pool.submit(folds.align_structures, a, b).result()
    assert (found.score, found.rows_b.tolist()) == (expected.score, expected.rows_b.tolist())


@pytest.mark.slow
def test_an_alignment_by_structure_can_be_cancelled():
    pytest.importorskip("tmtools")
    random, steps = np.random.default_rng(0), []
    a, b = (built(random_chain(3000, random)).chains[0] for _ in range(2))

    def listener(text, done):
        steps.append(text)
        if len(steps) == 4:
            raise progress.Cancelled

    def work():
        with progress.reported_to(listener):
            folds.align_structures(a, b)

    with ThreadPoolExecutor(1) as pool, pytest.raises(progress.Cancelled):
        pool.submit(work).result()


def test_an_assembly_is_one_complex_however_small_its_interface():
    single = protein("1a8o")
    dimer = single.assembly(1)
    assert compared(dimer, single.select_chains("A")).coverage_a == 0.5
    away = np.ptp(dimer.atoms.xyz, axis=0) * (dimer.atoms.model == 1)[:, None]
    found = compared(edited(dimer.atoms, xyz=dimer.atoms.xyz + away), dimer)
    assert (found.pairs, found.changed) == (2 * len(single), True)


@pytest.mark.parametrize("moving", "AB")
def test_the_copy_that_moves_is_named(moving):
    """As in the case second_copy_moves. Needs a partner to be left to its namesake."""

    def two(first, second):
        return labelled([first, moved(second, shift=(90, 0, 0))])

    still, changed = two(adk(), adk()), two(*[adk("closed"), adk()][:: 1 if moving == "A" else -1])
    for a, b in ((still, changed), (changed, still)):
        found = compared(a, b)
        assert (found.changed, found.labels_a[0], found.labels_b[0]) == (True, f"{moving}:1", f"{moving}:1")


def test_all_that_surrounds_a_scattered_pocket_has_no_partner():
    found = compared(adk().take(adk().number % 20 < 4), adk())
    assert sum(len(left.residues) for left in found.unpaired) == 214 - found.pairs == 171
    assert "no partner" in found.headline
    assert (found.pairing.has_pocket, compared(OPEN, SMALL).pairing.has_pocket) == (True, False)
