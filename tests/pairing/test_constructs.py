"""Merged, split, permuted, fused, tagged and cut chains: no motion is invented, and none is hidden."""

from itertools import pairwise, permutations

import numpy as np
import pytest

from tests.models import (
    ZERO,
    adk,
    built,
    centred,
    chains_of,
    clean,
    compared,
    edited,
    joined,
    labelled,
    moved,
    part,
    renumbered,
    residue_names,
    with_sequence,
    within,
    without,
)
from tests.pairing.constructs import (
    CLOSED,
    OPEN,
    assert_still,
    fused,
    homologue,
    in_one_chain,
    pocket,
    tagged,
    trace,
    traces,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

UNRELATED = ["1omp", "1cll", "1aki", "1ubq", "1mbn", "2lao", "1ks9", "3o5r", "1tim", "1hhp"]
TAGS = ["MGSSHHHHHHSSGLVPRGSHM", "MHHHHHHSSGVDLGTENLYFQS", "LEHHHHHH", "DYKDDDDK", "WSHPQFEK"]


@pytest.fixture(params=[0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 4))])
def random(request):
    return np.random.default_rng(request.param)


def picked(random, count):
    return [trace(entry) for entry in random.permutation(UNRELATED)[:count].tolist()]


def shuffled(random, parts):
    return [parts[index] for index in random.permutation(len(parts))]


def numbered_anyhow(random, atoms):
    return renumbered(atoms) if random.random() < 0.5 else atoms


def test_proteins_merged_in_any_order(random):
    parts = [moved(centred(atoms), shift=(70 * k, 0, 0)) for k, atoms in enumerate(picked(random, 3))]
    merged = in_one_chain(*shuffled(random, parts), linker=random.choice([0, 15]))
    assert_still(merged, labelled(shuffled(random, parts)))
    assert_still(merged, in_one_chain(*shuffled(random, parts)))


@pytest.mark.parametrize("entry", ["4hhb", "1hvr", "6byy"])
def test_subunits_merged_in_any_order(entry, random):
    whole = traces(entry)
    parts = [chains_of(whole, label) for label in np.unique(whole.chain)]
    assert_still(in_one_chain(*shuffled(random, parts), linker=random.choice([0, 25])), whole)


@pytest.mark.parametrize(("entry", "order"), [("1hvr", "BA"), ("7tim", "BA"), ("4hhb", "ADCB")])
@pytest.mark.parametrize("linker", [0, 25])
def test_subunits_merged_in_both_structures_pair_copy_for_copy(entry, order, linker):
    whole = traces(entry)
    a, b = (in_one_chain(*(chains_of(whole, label) for label in own), linker=linker) for own in (sorted(order), order))
    assert_still(a, b)


def test_a_chain_split_or_permuted(random):
    (whole,) = picked(random, 1)
    cuts = [0, *sorted(random.choice(np.arange(8, whole.number[-1] - 6, 8), 2, replace=False)), 999]
    parts = shuffled(random, [part(whole, first + 1, last) for first, last in pairwise(cuts)])
    assert_still(labelled(parts), whole)
    assert_still(in_one_chain(*parts), whole)


def test_a_permutant_keeps_its_motion(random):
    cut = random.integers(25, 190)
    found = compared(in_one_chain(part(adk(), cut + 1, 214), part(adk(), 1, cut)), adk("closed"))
    assert (found.pairs, found.identity, found.coverage_a) == (214, 1, 1)
    assert found.sps == pytest.approx(clean().sps)
    assert found.vss == pytest.approx(clean().vss, abs=0.03)


def test_fusion_partners(random):
    host, first, second = picked(random, 3)
    before = random.integers(12, host.number[-1] - 35)
    after = before + random.integers(3, 22)
    a, b = (
        numbered_anyhow(random, fused(host, part(guest, 1, 160), before, after, random)) for guest in (first, second)
    )
    common = len(without(host, (before + 1, after - 1)))
    assert_still(a, host, common)
    found = assert_still(a, b, common)
    assert [left.kind for left in found.unpaired] == ["stretch", "stretch"]


def test_homologues_with_different_fusion_partners(random):
    """The manual's promise on divergent stretches. Needs the equal ends beside the partners."""
    first, second = (part(guest, 1, 150) for guest in picked(random, 2))
    other = homologue(OPEN, 0.5, random)
    found = compared(fused(OPEN, first, 100, 110, random), fused(other, second, 100, 110, random))
    assert found.pairs == pytest.approx(compared(without(OPEN, (101, 109)), without(other, (101, 109))).pairs, rel=0.03)
    assert built(OPEN).keys[-1].number >= max(found.a.keys[index].number for index in found.pairing.index_a)


def test_a_homodimer_with_fusion_partners(random):
    subunits = [trace("2ohx", label) for label in "AB"]
    before = random.integers(20, 300)
    a, b = (
        labelled(
            [fused(atoms, part(guest, 1, 150), before, before + 8, random) for atoms in shuffled(random, subunits)]
        )
        for guest in picked(random, 2)
    )
    assert_still(a, b, 2 * (374 - 7))


def test_two_tagged_constructs(random):
    """The manual's promise that a tag does not pair. Every rule on tags is needed here."""
    (whole,) = picked(random, 1)
    first, second = random.permutation(TAGS)[:2].tolist()
    assert_still(tagged(whole, first, 0, random), tagged(whole, second, 0, random), len(whole), least=0.98)
    assert_still(tagged(whole, first, 0, random), tagged(whole, first, -1, random), len(whole), least=0.98)


def test_a_single_chain_antibody_with_its_linker_resolved(random):
    fab = chains_of(edited(renumbered(traces("1igt")), insertion=""), "AB")
    light, heavy = (chains_of(fab, label).take(np.arange(length)) for label, length in (("A", 107), ("B", 118)))
    first, second = shuffled(random, [light, heavy])
    assert_still(in_one_chain(tagged(first, "GGGGS" * 3, -1, random), second), fab, 225, least=0.98)


@pytest.mark.parametrize("entry", ["1omp", "4hhb", "1hvr", "1igt"])
def test_pockets(entry, random):
    whole = traces(entry)
    cut = edited(pocket(whole, whole.xyz[random.integers(len(whole))], random.uniform(11, 15)), insertion="")
    for variant in (cut, renumbered(cut), edited(renumbered(cut), chain="A")):
        assert_still(variant, whole, least=0.75)


def test_a_pocket_is_described_like_with_like():
    found = compared(pocket(adk(), adk().xyz[900], 12), adk())
    assert (found.melo < ZERO, found.coverage_a) == (True, 1)


def test_a_pocket_keeps_its_motion():
    """The manual's promise on pockets. Needs the fragments that have moved to keep their place."""
    cut = pocket(adk("closed"), adk("closed").xyz[900], 12)
    found = compared(cut, adk())
    assert found.labels_a.tolist() == found.labels_b.tolist() == found.a.labels.tolist()
    renamed = compared(renumbered(cut), adk())
    assert set(renamed.labels_b) <= set(found.labels_b)
    assert renamed.sps > 0.9 * found.sps


@pytest.mark.parametrize("name", ["UNK", "ALA", "GLY"])
def test_a_stretch_without_a_sequence(name, random):
    first = random.integers(8, 160)
    last = first + random.integers(12, 36)
    blank = edited(OPEN, within(OPEN, first, last), residue_name=name)
    assert compared(blank, CLOSED).sps == pytest.approx(clean().sps)
    loose = without(blank, (first - 4, first - 1), (last + 1, last + 5))
    assert compared(loose, CLOSED).pairs == 205
    assert_still(edited(loose, within(loose, first, last), number=loose.number + 500), OPEN)


def test_a_fragment_without_a_sequence_that_has_moved_is_placed_by_its_numbers():
    """The manual's promise on short fragments."""
    fragment = moved(edited(part(OPEN, 200, 212), residue_name="UNK"), shift=(12, 0, 0))
    found = compared(joined(part(OPEN, 1, 190), fragment), OPEN)
    assert found.labels_a.tolist() == found.labels_b.tolist() == found.a.labels.tolist()


def test_a_chain_without_a_sequence_keeps_its_motion():
    blank = renumbered(edited(part(OPEN, 20, 214), residue_name="UNK"))
    assert compared(blank, CLOSED).sps == pytest.approx(compared(part(OPEN, 20, 214), CLOSED).sps)


@pytest.mark.parametrize("length", [6, 20, 45])
def test_a_mutated_loop_stays_paired_however_far_it_moves(length, random):
    """The manual's promise. Needs the one register between bonded anchors."""
    names = residue_names(OPEN)
    names[118 : 118 + length] = random.permutation(names)[:length]
    assert compared(with_sequence(OPEN, names), CLOSED).sps == pytest.approx(clean().sps)


def test_a_tail_that_only_another_subunit_resolves_stays_unpaired(random):
    """The manual's promise that subunits pair by their place."""
    subunits, length = [trace("7tim", label) for label in "AB"], random.integers(5, 70)
    a = labelled([subunits[0], part(subunits[1], length + 1, 247)])
    b = labelled([part(subunits[0], length + 1, 247), subunits[1]])
    found = compared(a, b)
    assert (found.rmsd < 0.01, found.copies) == (True, ())
    spare = labelled([part(OPEN, length + 1, 214), moved(part(OPEN, 1, 100), shift=(0, 80, 0))])
    assert compared(OPEN, spare).rmsd < 0.01


@pytest.mark.parametrize("entry", ["6byy", "4hhb", "1hvr"])
def test_subunits_frayed_and_shuffled(entry, random):
    whole = traces(entry)

    def frayed():
        chains = [chains_of(whole, label) for label in np.unique(whole.chain)]
        parts = [atoms.take(np.arange(random.integers(25), len(atoms) - random.integers(25))) for atoms in chains]
        return labelled(shuffled(random, parts))

    found = compared(frayed(), frayed())
    assert (found.rmsd < 0.01, len(found.chain_map)) == (True, len(np.unique(whole.chain)))


@pytest.mark.parametrize("identity", [1, 0.7, 0.4])
def test_constructs_that_share_one_of_several_repeats(identity, random):
    """Repeats 1 and 2 against 2 and 3, at other angles, as in spectrin (1u5p, 1cun). A homologue is second best."""
    unit = centred(part(OPEN, 1, 100))
    repeats = [moved(homologue(unit, identity, random), (50 * k**2, 0, 0), (35 * k, 0, 0)) for k in range(3)]
    if identity < 1:
        assert_still(in_one_chain(*repeats[:2], linker=9), in_one_chain(*repeats[1:], linker=9), 100, least=0.97)
    assert compared(in_one_chain(*repeats[1:], linker=9), in_one_chain(*repeats, linker=9)).rmsd < 0.01


def test_paralogues_merged_in_opposite_orders(random):
    """The manual's promise that the best match goes first. Needs the part that is one protein to win."""
    first, second = homologue(OPEN, 0.8, random), moved(CLOSED, shift=(50, 0, 0))
    assert_still(in_one_chain(first, second, linker=15), in_one_chain(second, first, linker=15))


def test_a_cleaved_chain_stays_on_one_of_two_copies():
    """The manual's promise on cleaved proteins. Needs tied candidates, as does 1mbn against 4hhb."""
    pieces = labelled([part(OPEN, 1, 120), part(OPEN, 124, 214)])
    found = compared(pieces, labelled([CLOSED, moved(CLOSED, shift=(90, 0, 0))]))
    assert found.chain_map == [("A", "A"), ("B", "A")]
    assert found.sps == pytest.approx(compared(without(OPEN, (121, 123)), CLOSED).sps)


def test_an_identical_domain_does_not_cost_a_homologous_one_its_pairs(random):
    chimera = joined(homologue(part(OPEN, 1, 100), 0.5, random), part(OPEN, 101, 214))
    assert compared(chimera, CLOSED).pairs >= 200


def test_a_short_permuted_end_keeps_its_motion():
    """The manual's promise on circular permutants. Needs a run to be placed by its letters alone."""
    tail = moved(part(OPEN, 203, 214), shift=(25, 0, 0))
    for a, b in permutations([in_one_chain(tail, part(OPEN, 1, 202)), OPEN]):
        assert compared(a, b).pairs == 214


@pytest.mark.parametrize("end", [0, -1])
def test_homologues_with_different_partners_bonded_to_one_end(end, random):
    sequences = [built(part(guest, 1, 130)).chains[0].sequence for guest in picked(random, 2)]
    hosts = OPEN, homologue(OPEN, 0.55, random)
    found = compared(*(tagged(host, sequence, end, random) for host, sequence in zip(hosts, sequences, strict=True)))
    is_partner = np.linalg.norm(found.ca_a - found.ca_b, axis=1) > 0.01
    assert np.sum(is_partner) <= 6  # those beside the junction, which lie in place
    assert np.sum(~is_partner) >= 0.95 * compared(*hosts).pairs


def test_a_hairpin_cut_from_a_renumbered_trace_leaves_a_break():
    apart = np.linalg.norm(OPEN.xyz[:, None] - OPEN.xyz, axis=2)
    first, last = np.argwhere(np.triu((apart > 4.4) & (apart < 4.9), 4))[0]
    cut = built(renumbered(without(OPEN, (first + 2, last))))
    assert np.flatnonzero(np.diff(cut.sequence_position) > 1).tolist() == [first]
