"""Tells a fusion partner that two constructs carry at different sites from a part of the protein itself."""

import re
from collections.abc import Sequence

from ..structure import Protein
from .copies import components, contacts_between, is_shared_interface, joint_rmsd, sharing_chains, sort_into_kinds
from .letters import LONGEST_LOOP
from .matches import Match

PARTNER_NUMBERS = 1000  # depositors number a fusion partner from here
OUT_OF_PLACE = 3.0  # Å of RMSD

# A few letters of each usual partner, since it may be larger than the protein that it carries.
_USUAL_PARTNER = re.compile(
    "WINGDKGYNG"  # maltose-binding protein
    "|YWKIKGLVQP"  # glutathione S-transferase
    "|VNGHKFSV"  # green fluorescent protein
    "|YYTIGIGHLL"  # T4 lysozyme
    "|DFRHGFDILV"  # cytochrome b562 (BRIL)
    "|YGSTTGNTEY"  # flavodoxin
    "|FWAEWCGPCK"  # thioredoxin
    "|LKVSDGSSEI"  # SUMO (Smt3)
)


def misplaced_partners(a: Protein, b: Protein, matches: Sequence[Match]) -> list[Match]:
    """The matches of fusion partners at different sites, such as lysozyme before the protein and after it.

    Such a partner breaks the order along the two chains. So does a part of a circular permutant, but that keeps
    its contacts with the rest.
    """
    partners = []
    for group in sharing_chains(matches):
        is_one_chain_each = len({(match.a.index, match.b.index) for match in group}) == 1
        if not is_one_chain_each or _are_in_order(group) or joint_rmsd(group) <= OUT_OF_PLACE:
            continue
        has_copies = len(sort_into_kinds([match.a for match in group])) < len(group)
        if has_copies:  # subunits under one label, which may come in any order
            continue
        kept: list[Match] = []
        for domain in sorted(_domains(group), key=lambda domain: _rank_as_host(a, b, domain), reverse=True):
            if not kept or sum(map(len, domain)) <= LONGEST_LOOP or _keeps_order(domain, kept):
                kept += domain
            else:
                partners += domain
    return partners


def _domains(matches: list[Match]) -> list[list[Match]]:
    """The matches in groups that an interface holds together in both structures."""
    is_joined = is_shared_interface(*contacts_between([[match] for match in matches]))
    return [[matches[number] for number in group] for group in components(is_joined)]


def _rank_as_host(a: Protein, b: Protein, domain: list[Match]) -> tuple[bool, bool, bool, int]:
    """The protein has the usual numbers, is no usual partner, has the other in a loop, or else is the larger."""
    numbers = [a.keys[match.a.residues[0]].number for match in domain]
    numbers += [b.keys[match.b.residues[0]].number for match in domain]
    is_usual_partner = any(_USUAL_PARTNER.search(match.a.sequence) for match in domain)
    return max(numbers) < PARTNER_NUMBERS, not is_usual_partner, len(domain) > 1, sum(map(len, domain))


def _keeps_order(domain: list[Match], others: list[Match]) -> bool:
    return all(_are_in_order([match, other]) for match in domain for other in others)


def _are_in_order(matches: Sequence[Match]) -> bool:
    starts = [match.b.residues[0] for match in sorted(matches, key=lambda match: match.a.residues[0])]
    return starts == sorted(starts)
