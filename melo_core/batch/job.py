"""One run: resume the table, score what it lacks, and append rows as they finish."""

import os
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

from tqdm import tqdm

from ..errors import MeloError
from .columns import Row, Settings
from .dispatch import score_all
from .ledger import Ledger
from .locks import sole_writer
from .pairs import Side
from .scratch import scratch_beside
from .table import Tally, has_header, resume
from .workers import Workers


def run_job(
    pairs: Iterable[tuple[Side, Side]], settings: Settings, out: Path, start_workers: Callable[[], Workers]
) -> Tally:
    """Give the table at `out` one row for each pair."""
    has_header(out, settings)  # refuse at once, not after a long list has been read
    table = Path(os.path.realpath(out))  # two names for one table must share its lock
    try:
        with closing(Ledger(pairs)) as ledger:
            table.parent.mkdir(parents=True, exist_ok=True)
            with sole_writer(table), scratch_beside(table) as scratch:
                tally = resume(table, settings, ledger, scratch.folder)
                if missing := tally.total - tally.done:
                    with closing(start_workers()) as workers:
                        _append(table, score_all(ledger.pending(), missing, settings, scratch, workers), tally)
                return tally
    except sqlite3.OperationalError as error:
        raise MeloError(f"Cannot keep the list of pairs in the temporary folder ({error}); make room there.") from None


def _append(table: Path, groups: Iterable[list[Row]], tally: Tally) -> None:
    # disable=None shows the bar on terminals only, and keeps logs clean.
    with table.open("ab") as stream, tqdm(total=tally.total, initial=tally.done, unit="pair", disable=None) as bar:
        for rows in groups:
            stream.write(b"".join(row.line for row in rows))
            stream.flush()
            for row in rows:
                tally.count(row.failure)
            bar.update(len(rows))
