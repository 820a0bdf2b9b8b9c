"""Which pairs a job has, and which are done. It lives on disk, so that memory is flat in their number."""

import sqlite3
from collections.abc import Iterable, Iterator

from .pairs import Pair, Side

TILE = 32  # sides; pairs among two such blocks run together, while their structures are in memory
CACHE_KIB = 512


class Ledger:
    def __init__(self, pairs: Iterable[tuple[Side, Side]]) -> None:
        self._sides: list[Side] = []
        self._places: dict[str, int] = {}
        self._database = sqlite3.connect("")  # a temporary file that SQLite removes, also after a kill
        try:
            self._database.executescript(
                f"PRAGMA cache_size = -{CACHE_KIB}; PRAGMA temp_store = FILE; PRAGMA journal_mode = OFF;"
                "CREATE TABLE pending (number INTEGER PRIMARY KEY, a INTEGER, b INTEGER, inputs TEXT);"
            )
            rows = (
                (number, self._place(a), self._place(b), Pair(number, a, b).fingerprint)
                for number, (a, b) in enumerate(pairs, start=1)
            )
            self.total = self._database.executemany("INSERT INTO pending VALUES (?, ?, ?, ?)", rows).rowcount
        except BaseException:
            self.close()
            raise

    def tick_off(self, fingerprint: str, number: int) -> int | None:
        """Mark a pair with this fingerprint as done, and return its number: `number`, unless the list has shifted."""
        run = self._database.execute
        if run("DELETE FROM pending WHERE number = ? AND inputs = ?", (number, fingerprint)).rowcount:
            return number
        run("CREATE INDEX IF NOT EXISTS by_inputs ON pending (inputs)")
        found = run("SELECT number FROM pending WHERE inputs = ? LIMIT 1", (fingerprint,)).fetchone()
        if found is None:
            return None
        run("DELETE FROM pending WHERE number = ?", found)
        return found[0]

    def pending(self) -> Iterator[Pair]:
        order = f"min(a, b) / {TILE}, max(a, b) / {TILE}, number"
        for number, a, b in self._database.execute(f"SELECT number, a, b FROM pending ORDER BY {order}"):
            yield Pair(number, self._sides[a], self._sides[b])

    def close(self) -> None:
        self._database.close()

    def _place(self, side: Side) -> int:
        if side.fingerprint not in self._places:
            self._places[side.fingerprint] = len(self._sides)
            self._sides.append(side)
        return self._places[side.fingerprint]
