"""Reads a saved result of any kind and any released format."""

import csv
import json
import zlib
from pathlib import Path
from typing import Any

from ..base.errors import MeloError
from ..base.paths import PathLike
from .comparison import Comparison
from .ranking import Ranking
from .record import RESULT_FORMAT
from .series import Series

Result = Comparison | Series | Ranking

RESULT_FILE = "result.json"
_KIND_WITH_FIELD: dict[str, type[Result]] = {"frames": Series, "models": Ranking, "melo": Comparison}
_FRAME_NUMBERS = ("melo", "vss", "sps", "vss_unwrapped", "rmsd")


def load(path: PathLike) -> Result:
    """The result that was saved in a folder or a JSON file. Its numbers and words are read, not computed again.

    Examples
    --------
    >>> import json, tempfile, melo_core
    >>> from pathlib import Path
    >>> from melo_core.examples import ADK_CLOSED, ADK_OPEN
    >>> result = melo_core.compare(melo_core.read(ADK_OPEN), melo_core.read(ADK_CLOSED))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "result.json").write_text(json.dumps(result.to_dict()))
    ...     melo_core.load(folder).headline == result.headline
    True
    """
    path = Path(path).expanduser()
    file = path / RESULT_FILE if path.is_dir() else path
    try:
        if path.is_dir() and not file.exists() and (path / "states.csv").exists():
            return from_dict(_series_record(path / "states.csv"))
        return from_dict(json.loads(file.read_bytes()))
    except OSError as error:
        raise MeloError(f"Cannot read {file} ({error.strerror}); name a folder or JSON file that MELO saved.") from None
    except (ValueError, LookupError, TypeError, zlib.error):
        raise MeloError(f"{file} is not a result that MELO saved, or is damaged; save it again.") from None


def from_dict(record: dict[str, Any]) -> Result:
    """The Comparison, Series or Ranking whose `to_dict` gave `record`."""
    if record["format"] > RESULT_FORMAT:
        raise MeloError(f"This result has format {record['format']}, from a newer MELO; upgrade MELO to open it.")
    return [kind for field, kind in _KIND_WITH_FIELD.items() if field in record][0].from_dict(record)  # noqa: RUF015


def _series_record(table: Path) -> dict[str, Any]:
    """Release 0.1 saved a series as a table alone."""
    with table.open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    frames = [
        {"name": row["a"], "quadrant": row["quadrant"] or None, "error": row["error"]}
        | {name: float(row[name]) if row[name] else None for name in _FRAME_NUMBERS}
        for row in rows
    ]
    return {"format": int(rows[0]["format"]), "reference": rows[0]["b"], "frames": frames, "mean_sps": [], "mean_c": []}
