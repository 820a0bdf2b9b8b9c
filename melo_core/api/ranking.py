"""rank(), and the Ranking that it returns."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..analysis.ranking import rank_models
from ..base.arrays import Floats
from ..model import ranking as ranking_model
from ..model.document import Methods, Report
from ..model.result import FITTED_SCALES, DataTable, Page, Scales
from ..report.methods import ranking_methods
from ..report.ranking import ranking_report, ranking_tables
from ..store import ranking as ranking_store
from ..structure import Protein
from ..structure.members import Candidate
from .base import BaseResult

MOST_SCENES = 30  # models that the web page can show in 3D


@dataclass(frozen=True, eq=False)
class Ranking(ranking_model.Ranking, BaseResult):
    __doc__ = ranking_model.Ranking.__doc__
    kind = "ranking"
    findings = notes = ()
    main_figure = None

    @property
    def headline(self) -> str:
        return self.report().headline

    @property
    def tracks(self) -> Mapping[str, Floats]:
        return {}

    def report(self, full: bool = True) -> Report:
        """Everything in words, for `melo_core.report.as_text`."""
        return ranking_report(self)

    def tables(self) -> dict[str, Callable[[], DataTable]]:
        return {stem: partial(DataTable.of, rows) for stem, rows in ranking_tables(self).items()}

    def figures(self, scales: Scales = FITTED_SCALES) -> dict[str, Callable[[], Any]]:
        return {}

    def methods(self) -> Methods:
        """A paragraph for the methods of a paper, as `text`, and the `references` that it cites."""
        return ranking_methods(self)

    def page(self) -> Page:
        from ..export.scene import ranked_scene

        scenes = [ranked_scene(entry, self.target) for entry in self.entries[:MOST_SCENES]]
        return Page("ranking.html", scenes=[scene for scene in scenes if scene])

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain data, ready for JSON. `from_dict` and `melo_core.load` read it back."""
        return ranking_store.write(self)


def rank(target: Protein, models: Sequence[Candidate]) -> Ranking:
    """Align each model to `target`; of a complex, the longest chain pair. A bad model does not stop the rest."""
    return Ranking(**vars(rank_models(target, models)))
