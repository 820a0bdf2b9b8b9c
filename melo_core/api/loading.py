"""load(): a saved result of any kind."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..base.paths import PathLike
from ..store import loading
from ..store.packing import Unpacker
from .comparison import Comparison
from .contrast import Contrast
from .ranking import Ranking
from .series import Series

KINDS: tuple[type[Comparison | Series | Contrast | Ranking], ...] = (Comparison, Series, Contrast, Ranking)


def load(path: PathLike) -> Comparison | Series | Contrast | Ranking:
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
    file, record = loading.record_in(Path(path).expanduser())
    with loading.explaining_damage(str(file), "save it again"):
        return from_record(record, Unpacker())


def from_record(record: dict[str, Any], unpacker: Unpacker) -> Comparison | Series | Contrast | Ranking:
    """The result whose `to_dict` gave `record`, in this or an earlier release."""
    data: Any = loading.read(record, unpacker)
    kind = next(kind for kind in KINDS if issubclass(kind, type(data)))
    return kind.from_stored(data, record)
