"""Unite bodies whose motion against each other is not worth reporting.

The search: propose bodies, then assign residues, refit and merge until nothing changes.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..geometry import best_fits, mean_squares
from .bodies import (
    BODY_PRICE,
    FLEXIBLE,
    MIN_BODY_RESIDUES,
    MIN_ISLAND_RESIDUES,
    SEED_RESIDUES,
    Pairs,
    Tolerance,
    assign,
    blocks,
    neighbourhoods,
    noise,
    propose,
)

# A motion must stand out from the RMSD within the two bodies. Below the lower limit it is what crystal
# packing does to any protein; above the upper one, a common fit would leave the smaller body in shreds.
SEPARATION_PER_RMSD = 2.0
SEPARATION_LIMITS_A = (1.25, 3.0)
# The misfit that a division must save for each place where the chain crosses it. A hinge has few
# crossings; a cut through a domain that merely bends has many.
CROSSING_PRICE = 15.0


def merge(sums: Floats, crossings: Ints, tolerance: Tolerance) -> Floats:
    """The summed terms of the bodies that remain distinct.

    `sums` has one row per body, and `crossings` a row (body, body) wherever the chain passes between two.
    """
    sums, fits = sums.copy(), best_fits(sums)
    while pair := _moving_together(sums, fits) or _bending(sums, fits, crossings, tolerance):
        keep, drop = sorted(pair)
        sums[keep] += sums[drop]
        fits[keep] = best_fits(sums[[keep]])[0]
        sums, fits = np.delete(sums, drop, axis=0), np.delete(fits, drop, axis=0)
        crossings = np.where(crossings == drop, keep, crossings - (crossings > drop))
        crossings = crossings[crossings[:, 0] != crossings[:, 1]]
    return sums


def _moving_together(sums: Floats, fits: Floats) -> tuple[int, int] | None:
    """The two bodies that are least apart, if the fit of one nearly serves for the other."""
    under = (sums / sums[:, :1]) @ fits.T  # the mean square of each row's body under each column's fit
    own = under.diagonal()
    least = np.clip(SEPARATION_PER_RMSD**2 * (own[:, None] + own) / 2, *np.square(SEPARATION_LIMITS_A))
    separation = (under - own[:, None]) / least
    np.fill_diagonal(separation, np.inf)
    first, second = divmod(int(separation.argmin()), len(sums))
    return (first, second) if separation[first, second] < 1 else None


def _bending(sums: Floats, fits: Floats, crossings: Ints, tolerance: Tolerance) -> tuple[int, int] | None:
    """The two neighbours along the chain whose division pays least, if it does not earn its price."""
    if not len(crossings):
        return None
    codes, counts = np.unique(crossings.min(axis=1) * len(sums) + crossings.max(axis=1), return_counts=True)
    ends = np.stack(np.divmod(codes, len(sums)))
    halves = sums[ends]
    together = tolerance.misfit(mean_squares(best_fits(halves.sum(axis=0)), halves))
    apart = tolerance.misfit(mean_squares(fits[ends], halves))
    worth = (halves[..., 0] * (together - apart)).sum(axis=0) / (BODY_PRICE + CROSSING_PRICE * counts)
    first, second = ends[:, worth.argmin()].tolist()
    return (first, second) if worth.min() < 1 else None


# The search settles in a few rounds; this only ends one that alternates between two answers.
MAX_ROUNDS = 12


def partition(pairs: Pairs) -> Ints:
    """The body of each residue pair, or FLEXIBLE. There is at least one body."""
    seeded = [(block, neighbourhoods(pairs, block, SEED_RESIDUES)) for block in blocks(pairs.chain)]
    tolerance = Tolerance.for_noise(noise(np.vstack([sums for _, sums in seeded])))
    sums = np.vstack([propose(pairs, block, sums, tolerance) for block, sums in seeded])
    body = np.full(len(pairs), FLEXIBLE)
    for round_ in range(MAX_ROUNDS):
        previous = body
        body, deviation = assign(pairs, sums, tolerance)
        fitted = (body != FLEXIBLE) & (deviation < tolerance.outlier)
        if not fitted.any():
            return _most_alike_stretch(pairs)
        body, sums = _sound_bodies(body, _sums(pairs, body, fitted), tolerance)
        # Proposals overlap, so their first boundaries are too rough to judge them by.
        if round_:
            sums = merge(sums, _crossings(pairs, body), tolerance)
            if len(sums) > body.max() and np.array_equal(body, previous):
                break
    return body


def _sums(pairs: Pairs, body: Ints, fitted: Bools) -> Floats:
    """The summed terms of the `fitted` residues of each body."""
    return np.column_stack([np.bincount(body[fitted], term, body.max() + 1) for term in pairs.terms[fitted].T])


def _sound_bodies(body: Ints, sums: Floats, tolerance: Tolerance) -> tuple[Ints, Floats]:
    """Dissolve the bodies that are too small or too soft to earn their price, except the largest."""
    sizes = sums[:, 0]
    kept = sizes >= MIN_BODY_RESIDUES
    misfit = tolerance.misfit(mean_squares(best_fits(sums[kept]), sums[kept]))
    kept[kept] = sizes[kept] * (tolerance.outlier_cost - misfit) >= BODY_PRICE
    kept[sizes.argmax()] = True
    return np.where((body != FLEXIBLE) & kept[body], np.cumsum(kept)[body] - 1, FLEXIBLE), sums[kept]


def _crossings(pairs: Pairs, body: Ints) -> Ints:
    """A row (body, body) wherever a chain passes from one to another, across any flexible residues."""
    chain, body = pairs.chain[body != FLEXIBLE], body[body != FLEXIBLE]
    at = np.flatnonzero((body[1:] != body[:-1]) & (chain[1:] == chain[:-1]))
    return np.column_stack([body[at], body[at + 1]])


def _most_alike_stretch(pairs: Pairs) -> Ints:
    """A token core for structures that have no body in common, with all else flexible."""
    length = min(MIN_ISLAND_RESIDUES, len(pairs))
    sums = np.lib.stride_tricks.sliding_window_view(pairs.terms, length, axis=0).sum(axis=-1)
    start = mean_squares(best_fits(sums), sums).round(6).argmin()
    body = np.full(len(pairs), FLEXIBLE)
    body[start : start + length] = 0
    return body
