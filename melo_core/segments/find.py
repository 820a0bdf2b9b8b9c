"""The public entry point."""

from collections.abc import Sequence

from ..arrays import Floats, Ints
from .describe import describe
from .pairs import Pairs
from .partition import partition
from .segment import Segment


def find_segments(ca_a: Floats, ca_b: Floats, chain: Ints, place: Ints, labels: Sequence[str]) -> tuple[Segment, ...]:
    """Divide paired residues into a core, rigid parts that move against it, and flexible stretches.

    Parameters
    ----------
    ca_a, ca_b : (n, 3) arrays
        Finite Cα coordinates in Å of n >= 3 residue pairs, in the first structure's order. The two
        structures need not be superposed.
    chain : (n,) array
        The number of each pair's chain. The pairs of one chain are consecutive.
    place : (n,) array
        Each residue's position in the full sequence of its chain.
    labels : sequence of str
        The name of each pair, such as "A:49".

    Returns
    -------
    tuple of Segment
        The core, which is the largest rigid body; then the other rigid parts; then the flexible
        stretches. Within a kind, the largest total displacement comes first. Every pair is in
        exactly one segment.

    Examples
    --------
    The last 30 residues of a random coil turn by 90° about a line through residue 50:

    >>> import numpy as np
    >>> steps = np.random.default_rng(0).normal(size=(80, 3))
    >>> a = np.cumsum(3.8 * steps / np.linalg.norm(steps, axis=1, keepdims=True), axis=0)
    >>> b = a.copy()
    >>> b[50:] = (a[50:] - a[49]) @ np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]]) + a[49]
    >>> place = np.arange(1, 81)
    >>> core, arm = find_segments(a, b, np.zeros(80, int), place, [f"A:{k}" for k in place])
    >>> arm.name, arm.residues[-1], round(arm.rotation_deg)
    ('S1', 'A:80', 90)
    """
    pairs = Pairs.of(ca_a, ca_b, chain, place)
    return describe(pairs, labels, partition(pairs))
