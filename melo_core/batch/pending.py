"""The pairs of a job, in the order in which they are scored."""

import sqlite3
from collections.abc import Iterable, Iterator

from .sources import Input, Pair

BLOCK = 32  # inputs; pairs between two such blocks run together, while their structures are in memory
SQLITE_CACHE_KIB = 512  # all the memory that the pairs take


class PendingPairs:
    """Which pairs a job has, and which are done. They are on disk, so that memory is flat in their number."""

    def __init__(self, pairs: Iterable[tuple[Input, Input]]) -> None:
        self._inputs: list[Input] = []
        self._places: dict[str, int] = {}
        self._database = sqlite3.connect("")  # a temporary file that SQLite removes, also after a kill
        try:
            self._database.executescript(
                f"PRAGMA cache_size = -{SQLITE_CACHE_KIB}; PRAGMA temp_store = FILE; PRAGMA journal_mode = OFF;"
                "CREATE TABLE pairs (number INTEGER PRIMARY KEY, a INTEGER, b INTEGER, inputs TEXT, done INTEGER);"
            )
            rows = (
                (number, self._place(a), self._place(b), Pair(number, a, b).fingerprint)
                for number, (a, b) in enumerate(pairs, start=1)
            )
            self.total = self._database.executemany("INSERT INTO pairs VALUES (?, ?, ?, ?, 0)", rows).rowcount
        except BaseException:
            self.close()
            raise

    def mark_done(self, fingerprint: str, number: int) -> int | None:
        """Mark a pair with this fingerprint as done, and return its number: `number`, unless the list has shifted."""
        mark = "UPDATE pairs SET done = 1 WHERE number = ? AND inputs = ? AND done = 0"
        if self._database.execute(mark, (number, fingerprint)).rowcount:
            return number
        self._database.execute("CREATE INDEX IF NOT EXISTS by_inputs ON pairs (inputs, done)")
        search = "SELECT number FROM pairs WHERE inputs = ? AND done = 0 LIMIT 1"
        found = self._database.execute(search, (fingerprint,)).fetchone()
        return self.mark_done(fingerprint, found[0]) if found else None

    def mark_none_done(self) -> None:
        self._database.execute("UPDATE pairs SET done = 0 WHERE done = 1")

    def __iter__(self) -> Iterator[Pair]:
        """The pairs that are not done."""
        order = f"min(a, b) / {BLOCK}, max(a, b) / {BLOCK}, number"
        for number, a, b in self._database.execute(f"SELECT number, a, b FROM pairs WHERE done = 0 ORDER BY {order}"):
            yield Pair(number, self._inputs[a], self._inputs[b])

    def close(self) -> None:
        self._database.close()

    def _place(self, structure: Input) -> int:
        if structure.fingerprint not in self._places:
            self._places[structure.fingerprint] = len(self._inputs)
            self._inputs.append(structure)
        return self._places[structure.fingerprint]
