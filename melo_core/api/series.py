"""The Series that compare_states() returns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..model import series as series_model
from ..model.document import Report
from ..model.result import DataTable
from ..report import series_report
from ..store import series as series_store
from .notebook import InNotebook

if TYPE_CHECKING:
    pass


@dataclass(frozen=True, eq=False, repr=False)
class Series(series_model.Series, InNotebook):
    __doc__ = series_model.Series.__doc__
    kind = "series"
    findings = ()

    def report(self, full: bool = True) -> Report:
        return series_report(self)

    def tables(self) -> dict[str, Callable[[], DataTable]]:
        from ..export.tables import result_tables

        return result_tables(self)

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain data, ready for JSON. `melo_core.load` reads it back."""
        return series_store.write(self)
