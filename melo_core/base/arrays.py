"""Array types, and index arithmetic that several modules need."""

import math
from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Bools = NDArray[np.bool_]
Strings = NDArray[np.str_]


def runs(*keys: np.ndarray) -> list[range]:
    """The index ranges over which all of the equally long `keys` keep their value.

    >>> runs(np.array(list("aabccc")))
    [range(0, 2), range(2, 3), range(3, 6)]
    """
    edges = [*np.flatnonzero(run_starts(*keys)).tolist(), len(keys[0])]
    return [range(edges[k], edges[k + 1]) for k in range(len(edges) - 1)]


def run_starts(*keys: np.ndarray) -> Bools:
    """True at the first element, and wherever one of `keys` differs from the element before."""
    starts = np.zeros(len(keys[0]), dtype=bool)
    starts[:1] = True
    for key in keys:
        starts[1:] |= key[1:] != key[:-1]
    return starts


def repeats(items: Iterable[Hashable]) -> list[int]:
    """How often each item has occurred before.

    >>> repeats("abab")
    [0, 0, 1, 1]
    """
    seen: dict[Hashable, int] = {}
    counts = []
    for item in items:
        seen[item] = count = seen.get(item, -1) + 1
        counts.append(count)
    return counts


def both_ways(pairs: Ints) -> Ints:
    """(k, 2) pairs, followed by each the other way round."""
    return np.concatenate([pairs, pairs[:, ::-1]])


def nullable(values: Floats) -> list[float | None]:
    """Plain values for JSON, which has no NaN."""
    return [None if math.isnan(value) else value for value in values.tolist()]
