"""Reads a saved result of any kind and any released format."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..base.errors import MeloError
from ..model.comparison import Comparison
from ..model.contrast import Contrast
from ..model.ranking import Ranking
from ..model.series import Series
from . import FORMAT, comparison, contrast, format1, format2, ranking, series
from .forms import INTEGER, Damaged, one_of, part
from .packing import Unpacker

Stored = Comparison | Series | Contrast | Ranking
RESULT_FILE = "result.json"
_READERS: dict[str, Callable[[Any], Stored]] = {
    "comparison": comparison.read,
    "series": series.read,
    "contrast": contrast.read,
    "ranking": ranking.read,
}
_MIGRATIONS = {1: format1.upgraded, 2: format2.upgraded}


@contextmanager
def explaining_damage(what: str, advice: str) -> Iterator[None]:
    """Turns every fault of a stored record into one line. A migration checks little, and fails in any way."""
    try:
        yield
    except Damaged as error:
        raise MeloError(f"{what} is damaged, or is not a result that MELO saved ({error}); {advice}.") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise MeloError(f"{what} is damaged, or is not a result that MELO saved; {advice}.") from None


def record_in(path: Path) -> tuple[Path, Any]:
    """The file of a saved folder, or the file itself, and its record."""
    file = path / RESULT_FILE if path.is_dir() else path
    try:
        with explaining_damage(str(file), "save it again"):
            if path.is_dir() and not file.exists() and (path / format1.SERIES_TABLE).exists():
                return file, format1.series_record(path / format1.SERIES_TABLE)
            return file, json.loads(file.read_bytes())
    except OSError as error:
        raise MeloError(f"Cannot read {file} ({error.strerror}); name a folder or JSON file that MELO saved.") from None


def read(record: Any, unpacker: Unpacker) -> Stored:
    """The result that a record holds. Call it within `explaining_damage`."""
    version = part(record, "format", INTEGER)
    if version > FORMAT:
        raise MeloError(f"This result has format {version}, from a newer MELO; upgrade MELO to open it.")
    record = _unpacked(record, unpacker)
    for earlier in range(version, FORMAT):
        record = _MIGRATIONS[earlier](record)
    return _READERS[part(record, "kind", one_of(*_READERS))](record)


def _unpacked(record: dict[str, Any], unpacker: Unpacker) -> dict[str, Any]:
    opened = {key: unpacker.array(value) if isinstance(value, dict) else value for key, value in record.items()}
    if "stored" in record:
        opened["stored"] = unpacker.unpack(record["stored"])
    if "comparisons" in record:
        opened["comparisons"] = [_unpacked(each, unpacker) for each in record["comparisons"]]
    return opened
