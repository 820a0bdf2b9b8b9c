"""Pairs a chain that is whole in one structure with all its pieces in the other, as after cleavage."""

from collections.abc import Sequence

import numpy as np

from ..geometry import rmsd
from ..protein import Chain
from .match import Match
from .sequence import align_sequences, are_related, is_same_family

MIN_COVERAGE = 0.8  # of a piece, by residues of the whole chain that are still unpaired


def add_pieces(groups: list[list[Match]], spare_a: Sequence[Chain], spare_b: Sequence[Chain]) -> None:
    """Add each spare chain that continues an already paired chain to that chain's group."""
    for spare, is_first in ((spare_a, True), (spare_b, False)):
        for piece in sorted(spare, key=len, reverse=True):
            fits = [
                (misfit, match, group)
                for group in groups
                for misfit, match in _places(piece, group if is_first else [m.swapped() for m in group])
            ]
            if fits:
                _, match, group = min(fits, key=lambda fit: fit[0])
                group.append(match if is_first else match.swapped())


def _places(piece: Chain, matches: list[Match]) -> list[tuple[float, Match]]:
    """Where `piece` fits on the second chains of `matches`, with the RMSD of the joined chain."""
    places = []
    for whole in dict.fromkeys(match.b for match in matches):
        siblings = [match for match in matches if match.b is whole]
        free = np.setdiff1d(np.arange(len(whole)), np.concatenate([match.rows_b for match in siblings]))
        if len(free) < MIN_COVERAGE * len(piece) or not are_related(piece, whole.take(free)):
            continue
        found = align_sequences(piece, whole.take(free))
        if is_same_family(found) and len(found) >= MIN_COVERAGE * len(piece):
            match = Match(piece, whole, found.rows_a, free[found.rows_b], "sequence", True, found.score)
            joined = [*siblings, match]
            misfit = rmsd(np.concatenate([m.ca_a for m in joined]), np.concatenate([m.ca_b for m in joined]))
            places.append((misfit, match))
    return places
