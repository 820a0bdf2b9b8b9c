"""The table of all against all: the order of its pairs, and reading it back."""

import csv
from collections.abc import Iterator, Sequence
from math import isqrt
from pathlib import Path
from typing import TypeVar

import numpy as np

from ..base.errors import MeloError
from ..model.matrix import SCORE_COLUMNS, Scores

Item = TypeVar("Item")


def all_pairs(items: Sequence[Item]) -> Iterator[tuple[Item, Item]]:
    """(0, 1), (0, 2), (1, 2), (0, 3), ...: a pair's number then gives its two places."""
    return ((items[first], items[second]) for second in range(len(items)) for first in range(second))


def read_scores(table: Path, count: int) -> Scores:
    """From the table of `all_pairs` of `count` structures."""
    matrices = np.full((len(SCORE_COLUMNS), count, count), np.nan, np.float32)
    with table.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
        for row in csv.DictReader(stream):
            index = int(row["number"]) - 1
            second = (1 + isqrt(1 + 8 * index)) // 2
            first = index - second * (second - 1) // 2
            try:
                values = [float(row.get(column) or "nan") for column in SCORE_COLUMNS]
            except ValueError:
                raise MeloError(f"Pair {row['number']} of {table} has a damaged score; remove its line.") from None
            matrices[:, first, second] = matrices[:, second, first] = values
    return Scores(*matrices)
