"""A fusion partner is no motion of the protein, and a domain swap is one."""

import numpy as np
import pytest

import melo_core
from tests.models import centred, compared, edited, joined, labelled, moved, part, renumbered, within, without
from tests.pairing.constructs import CLOSED, OPEN, assert_still, fused, homologue, in_one_chain, trace
from tests.reference import shared


def reported(name):
    return [melo_core.read(shared("reports") / name / f"{side}.pdb.gz") for side in "ab"]


def test_the_report_of_a_partner_at_opposite_ends():
    found = assert_still(*reported("fusion_ends"), 215)
    assert not found.changed
    assert [len(left.residues) for left in found.unpaired] == [147, 147]


@pytest.mark.parametrize("entry", ["1aki", "1ubq", "1omp"], ids=["lysozyme", "ubiquitin", "the larger MBP"])
def test_a_partner_at_opposite_ends_leaves_the_motion_of_the_protein(entry):
    guest = centred(trace(entry))
    before = in_one_chain(moved(guest, shift=(60, 0, 0)), OPEN)
    after = in_one_chain(CLOSED, moved(guest, (0, 70, 0), (0, 0, 60)))
    for found in (compared(before, after), compared(after, before)):
        assert (found.pairs, found.sps) == (214, pytest.approx(compared(OPEN, CLOSED).sps))


def test_a_dimer_with_partners_at_opposite_ends():
    subunits, guest = [trace("7tim", label) for label in "AB"], centred(trace("1aki"))
    places = [atoms.xyz.mean(axis=0) for atoms in subunits]
    before = [in_one_chain(moved(guest, shift=at + 30), atoms) for atoms, at in zip(subunits, places, strict=True)]
    after = [in_one_chain(atoms, moved(guest, shift=at - 30)) for atoms, at in zip(subunits, places, strict=True)]
    assert_still(labelled(before), labelled(after), 2 * 247)


@pytest.mark.parametrize("numbering", [lambda atoms: atoms, renumbered], ids=["author", "renumbered"])
def test_a_partner_in_a_loop_and_at_the_end(numbering):
    guest = trace("2lao")  # larger than the protein
    in_loop = fused(OPEN, guest, 100, 104, np.random.default_rng(0))
    at_end = in_one_chain(OPEN, moved(centred(guest), shift=(0, 0, 70)), linker=5)
    found = assert_still(numbering(in_loop), numbering(at_end), 211)
    assert [len(left.residues) for left in found.unpaired] == [len(guest)] * 2


def test_a_partner_is_known_by_its_numbers():
    guest = centred(trace("2lao"))
    guest = edited(guest, number=guest.number + 1000)
    before, after = joined(moved(guest, shift=(60, 0, 0)), OPEN), joined(OPEN, moved(guest, shift=(0, 0, 60)))
    assert_still(before, after, 214)


def test_domains_in_another_order_pair_while_they_keep_their_place():
    apart = without(edited(OPEN, within(OPEN, 121, 214), xyz=OPEN.xyz + np.array([60, 0, 0])), (101, 120))
    assert_still(in_one_chain(part(apart, 121, 214), part(apart, 1, 100)), apart, 194)


@pytest.mark.parametrize("site", [110, 214], ids=["loop", "end"])
@pytest.mark.parametrize("identity", [0.15, 0.35])
def test_distant_homologues_do_not_pair_their_partners(site, identity):
    """The two partners lie in one place, where TM-align pairs about a third of them."""
    pytest.importorskip("tmtools")
    hosts = OPEN, homologue(OPEN, identity, np.random.default_rng(0))
    guests = [moved(centred(part(trace(entry), 1, 150)), shift=(0, 0, 45)) for entry in ("1mbn", "2lao")]
    constructs = [
        renumbered(joined(part(host, 1, site), edited(guest, number=guest.number + 1000), part(host, site + 1, 214)))
        for host, guest in zip(hosts, guests, strict=True)
    ]
    found = compared(*constructs)
    assert found.pairs > 190
    assert set(map(tuple, np.vstack([found.ca_a, found.ca_b]))) <= set(map(tuple, OPEN.xyz))


def test_the_report_of_a_domain_swap():
    monomer, dimer = reported("domain_swap")
    for found in (compared(monomer, dimer), compared(dimer, monomer)):
        assert (found.changed, found.chain_map) == (True, [("A", "A")])
        assert "A:2-59 is swapped into the other subunit" in found.headline


@pytest.mark.parametrize("copies", [1, 2], ids=["monomer", "dimer"])
def test_a_swap_behind_an_unresolved_hinge_is_a_change(copies):
    first = moved(centred(trace("1mbn")), shift=(18, 0, 0))
    second = moved(first, (0, 0, 180))
    swapped = [joined(part(one, 1, 78), part(other, 85, 153)) for one, other in ((first, second), (second, first))]
    found = compared(labelled([first, second][:copies]), labelled(swapped))
    assert (found.changed, len(found.chain_map), found.pairs) == (True, copies, copies * 147)
