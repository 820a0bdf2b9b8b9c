"""The results of a scan's steps, kept in its folder as they finish, each under a digest of all that it depends on."""

import json
import sqlite3
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from .. import __version__
from ..base.errors import MeloError
from .job import Engine
from .tasks import Work

RECORDS_FILE = ".melo-scan"


class Step(NamedTuple):
    """An item of a scan's work."""

    number: int
    given: Any


class Outcome(NamedTuple):
    """The result of a step, as plain data. One that another try may improve on is not `kept`."""

    number: int
    value: Any
    kept: bool = True


def remembered(
    folder: Path, work: Work, steps: Mapping[str, Callable[[], Any]], engine: Engine, unit: str
) -> list[Any]:
    """The result of each step, from the record or else from the workers. `steps` has what makes each, by its digest.

    The records of this kind of work that are no longer asked for are dropped.
    """
    path, kind = folder / RECORDS_FILE, f"{type(work).__name__} {__version__}"
    try:
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA synchronous = OFF")  # a kill is survived, and only a power cut is not
            database.execute("CREATE TABLE IF NOT EXISTS steps (kind TEXT, digest TEXT, value TEXT)")
            rows = database.execute("SELECT rowid, digest, value FROM steps WHERE kind = ?", (kind,)).fetchall()
            known = {digest: json.loads(value) for _, digest, value in rows if digest in steps}
            with database:
                database.execute("DELETE FROM steps WHERE kind NOT LIKE ?", (f"% {__version__}",))
                database.executemany(
                    "DELETE FROM steps WHERE rowid = ?", ((row[0],) for row in rows if row[1] not in steps)
                )
            lacking = [digest for digest in steps if digest not in known]
            items = (Step(number, steps[digest]()) for number, digest in enumerate(lacking))
            with tqdm(total=len(steps), initial=len(known), unit=unit, disable=None) as bar:
                for outcomes in engine(work, items, len(lacking)):
                    known |= {lacking[each.number]: each.value for each in outcomes}
                    kept = [(kind, lacking[each.number], json.dumps(each.value)) for each in outcomes if each.kept]
                    with database:
                        database.executemany("INSERT INTO steps VALUES (?, ?, ?)", kept)
                    bar.update(len(outcomes))
    except sqlite3.Error as error:
        raise MeloError(f"Cannot keep the scan's record in {path} ({error}); make room, or remove that file.") from None
    return [known[digest] for digest in steps]
