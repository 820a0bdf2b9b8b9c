"""Which residue pairs with which."""

import json
import tarfile

import numpy as np
import pytest

from melo_core.pairing.sequences import align_sequences
from melo_core.structure import Chain
from tests.models import (
    adk,
    built,
    clean,
    compared,
    edited,
    joined,
    moved,
    only,
    part,
    read_text,
    renumbered,
    residue_names,
    with_sequence,
    within,
    without,
)
from tests.reference import protein, shared

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

TRACE = only(adk(), "CA")
NAMES = residue_names(TRACE)


def assert_pairs_itself(a, b, count, **options):
    """Both are cut from one set of coordinates, so partners must coincide."""
    result = compared(a, b, **options)
    assert result.labels_a[np.any(result.ca_a != result.ca_b, axis=1)].tolist() == []
    assert result.pairs == count


@pytest.mark.parametrize("numbering", [lambda atoms: atoms, renumbered], ids=["author", "renumbered"])
@pytest.mark.parametrize("length", [1, 4, 12, 40])
@pytest.mark.slow
def test_no_residue_slides_across_a_missing_loop(numbering, length):
    """The manual's promise on unresolved residues. Needs anchors without overhang, and tiny fragments placed."""
    whole = built(TRACE)
    for first in (4, *range(6, 210 - length, 6), 210 - length):
        assert_pairs_itself(numbering(without(TRACE, (first, first + length - 1))), whole, 214 - length)


@pytest.mark.slow
def test_loops_missing_on_both_sides():
    """The manual's promise: whatever the numbering. Needs the words within gaps, and drops misplaced fragments."""
    random = np.random.default_rng(0)
    for _ in range(40):
        a, b = (
            without(TRACE, *((first, first + random.integers(12)) for first in random.permutation(10)[:3] * 20 + shift))
            for shift in random.integers(8, 16, 2)
        )
        common = np.intersect1d(a.number, b.number)
        assert_pairs_itself(a, b, len(common))
        # Without the numbers, nothing shows that the last letter or two of two fragments are the same residues.
        result = compared(renumbered(a), renumbered(b))
        assert np.all(result.ca_a == result.ca_b)
        stretches = np.split(common, np.flatnonzero(np.diff(common) > 1) + 1)
        assert all(set(run) <= set(a.number[result.pairing.index_a]) for run in stretches if len(run) > 3)


@pytest.mark.parametrize("numbering", [lambda atoms: atoms, renumbered], ids=["author", "renumbered"])
def test_a_missing_loop_between_repeated_letters(numbering):
    names = NAMES.copy()
    names[[96, 97, 98, 99, 106, 107, 108, 109]] = ["GLY", "SER", "GLY", "SER"] * 2
    atoms = with_sequence(TRACE, names)
    for first in (97, 99, 101):
        assert_pairs_itself(numbering(without(atoms, (first, first + 9))), atoms, 204)


@pytest.mark.parametrize("ends", [[0], [213], [0, 1, 212, 213]])
def test_mutated_termini_stay_paired(ends):
    names = NAMES.copy()
    names[ends] = "TRP"
    assert_pairs_itself(with_sequence(TRACE, names), TRACE, 214)


def test_an_end_that_is_still_alike_stays_paired():
    """The manual's promise, with a like amino acid for each of VRADLEKIL."""
    names = NAMES.copy()
    names[204:213] = ["ILE", "LYS", "SER", "GLU", "MET", "GLN", "ARG", "VAL", "MET"]
    assert_pairs_itself(with_sequence(TRACE, names), TRACE, 214)


def test_a_mutated_loop_beside_a_missing_one_stays_paired():
    """The manual's promise on mutated loops."""
    names = NAMES.copy()
    names[95:100] = "TRP"
    assert_pairs_itself(without(with_sequence(TRACE, names), (101, 104)), TRACE, 210)


def test_a_tag_stays_unpaired():
    tagged = edited(TRACE, TRACE.number <= 8, residue_name="HIS")
    assert_pairs_itself(tagged, part(TRACE, 9, 214), 206)


@pytest.mark.parametrize("last_before", [100, 195])
def test_a_fusion_partner_stays_unpaired(last_before):
    guest = with_sequence(moved(part(TRACE, 1, 160), shift=(0, 0, 70)), np.random.default_rng(0).permutation(NAMES))
    host = without(TRACE, (last_before + 1, last_before + 4))
    fused = joined(
        part(host, 1, last_before), edited(guest, number=guest.number + 1000), part(host, last_before + 1, 214)
    )
    assert_pairs_itself(fused, host, 210)
    assert_pairs_itself(fused, TRACE, 210)


def test_a_jump_in_numbering_at_a_break():
    gapped = without(TRACE, (190, 193))
    assert_pairs_itself(edited(gapped, gapped.number > 190, number=gapped.number + 2000), TRACE, 210)


def test_a_jump_in_the_numbering_of_a_homologue():
    """The manual's promise: whatever the numbering. So short an end would not repay the gap."""
    gapped = without(homologue(TRACE, 0.6), (195, 198))
    assert_pairs_itself(
        edited(gapped, gapped.number > 195, number=gapped.number + 900), TRACE, compared(gapped, TRACE).pairs
    )


def test_numbering_that_restarts_at_a_break():
    gapped = without(TRACE, (100, 105))
    assert_pairs_itself(edited(gapped, gapped.number > 100, number=gapped.number - 105), TRACE, 208)


def test_two_constructs_that_overlap_by_little():
    assert_pairs_itself(part(TRACE, 1, 122), part(TRACE, 91, 214), 32)


def test_separate_residue_ranges():
    chosen = edited(TRACE, selected=within(TRACE, 1, 29) | within(TRACE, 68, 117) | within(TRACE, 205, 214))
    assert_pairs_itself(chosen, TRACE, 89)
    assert_pairs_itself(chosen, chosen, 89)


@pytest.mark.parametrize("length", [3, 4, 5, 6, 8, 12])
def test_short_peptides(length):
    peptide = part(adk(), 30, 29 + length)
    assert_pairs_itself(peptide, adk(), length)
    result = compared(peptide, part(adk("closed"), 30, 29 + length))
    assert result.pairs == length
    assert not result.unrelated
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize("name", ["UNK", "ALA"])
def test_a_chain_without_a_sequence_pairs_by_structure(name):
    unknown = edited(TRACE, residue_name=name)
    assert_pairs_itself(part(unknown, 20, 214), TRACE, 195)
    assert_pairs_itself(part(unknown, 20, 214), unknown, 195)


def test_two_frames_of_a_chain_without_a_sequence_pair_in_order():
    a, b = (edited(adk(state), residue_name="UNK") for state in ("open", "closed"))
    assert compared(a, b).sps == pytest.approx(clean().sps)


def homologue(atoms, identity):
    random = np.random.default_rng(1)
    return with_sequence(atoms, np.where(random.random(214) < identity, NAMES, random.permutation(NAMES)))


@pytest.mark.parametrize(("identity", "method"), [(0.5, "sequence"), (0.15, "structure")])
def test_the_hybrid_rule(identity, method):
    result = compared(homologue(TRACE, identity), TRACE)
    assert result.alignment == method
    assert not result.unrelated


def test_either_alignment_on_request():
    assert compared(homologue(TRACE, 0.2), TRACE, align="sequence").alignment == "sequence"
    staggered = compared(protein("4ake", "A"), protein("1ake", "A"), align="structure")
    assert staggered.sps == pytest.approx(0.53, abs=0.01)
    assert any("understate" in note for note in staggered.notes)


@pytest.mark.parametrize("lengths", [(30, 700), (300, 300), (1000, 1000), (2500, 2500)])
@pytest.mark.slow
def test_unrelated_sequences_do_not_pass_as_related(lengths):
    random = np.random.default_rng(0)

    def chain(length):
        rows = np.arange(length)
        return Chain(0, "A", rows, "".join(random.choice(clean().a.letters, length)), rows, np.zeros((length, 3)))

    assert not any(align_sequences(*map(chain, lengths)) for _ in range(5))


@pytest.mark.slow
def test_protein_g_and_ubiquitin_go_by_structure(tmp_path):
    with tarfile.open(shared("folds/table1.tar.xz")) as archive:
        a, b = (read_text(tmp_path, archive.extractfile(name).read(), name) for name in ("2gb1.pdb", "1ubq.pdb"))
    result = compared(a, b)
    assert result.alignment == "structure"
    assert result.identity < 0.3


@pytest.mark.slow
def test_homologues_whose_sequence_alignment_the_structures_reject_go_by_structure(tmp_path):
    """Two amidases of one fold. By sequence, a third of their 412 pairs lie in the wrong register."""
    with tarfile.open(shared("folds/domains.tar.xz")) as archive:
        wanted = [each for each in archive if "1m22a__" in each.name or "1ocka__" in each.name]
        a, b = (read_text(tmp_path, archive.extractfile(each).read()) for each in wanted)
    result = compared(a, b)
    assert result.alignment == "structure"
    assert result.pairs > 0.9 * min(len(a), len(b))


@pytest.mark.slow
def test_crambin_and_lactoferrin_are_unrelated():
    result = compared(protein("1ejg"), protein("1lfg"))
    assert result.alignment == "structure"
    assert result.unrelated


def test_a_fold_switch_is_a_change_of_one_protein():
    result = compared(protein("2oug"), protein("6c6s"))
    assert result.alignment == "sequence"
    assert (result.pairs, result.changed) == (141, True)
