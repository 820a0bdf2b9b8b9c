"""rank(), and the Ranking that it returns."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..analysis.ranking import rank_models
from ..model import ranking as ranking_model
from ..model.document import Report
from ..model.result import DataTable
from ..report import ranking_report
from ..store import ranking as ranking_store
from ..structure import Protein
from ..structure.members import Candidate
from .notebook import InNotebook

if TYPE_CHECKING:
    pass


@dataclass(frozen=True, eq=False)
class Ranking(ranking_model.Ranking, InNotebook):
    __doc__ = ranking_model.Ranking.__doc__
    kind = "ranking"
    findings = notes = ()

    @property
    def headline(self) -> str:
        return self.report().headline

    @property
    def tracks(self) -> Mapping[str, Any]:
        return {}

    def report(self, full: bool = True) -> Report:
        return ranking_report(self)

    def tables(self) -> dict[str, Callable[[], DataTable]]:
        from ..export.tables import result_tables

        return result_tables(self)

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain data, ready for JSON. `melo_core.load` reads it back."""
        return ranking_store.write(self)


def rank(target: Protein, models: Sequence[Candidate]) -> Ranking:
    """Align each model to `target`; of a complex, the longest chain pair. A bad model does not stop the rest."""
    return Ranking(**vars(rank_models(target, models)))
