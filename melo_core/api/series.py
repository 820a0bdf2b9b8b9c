"""The Series that compare_states() returns."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..base.arrays import Floats
from ..model import series as series_model
from ..model.comparison import Comparison
from ..model.document import Methods, Report
from ..model.result import FITTED_SCALES, DataTable, Page, Scales
from ..report.methods import series_methods
from ..report.series import series_report, series_tables
from ..store import series as series_store
from .notebook import InNotebook


@dataclass(frozen=True, eq=False, repr=False)
class Series(series_model.Series, InNotebook):
    __doc__ = series_model.Series.__doc__
    kind = "series"
    findings = ()
    main_figure = "states"

    def report(self, full: bool = True) -> Report:
        return series_report(self)

    def tables(self) -> dict[str, Callable[[], DataTable]]:
        return {stem: partial(DataTable.of, rows) for stem, rows in series_tables(self).items()}

    def figures(self, scales: Scales = FITTED_SCALES) -> dict[str, Callable[[], Any]]:
        from ..plots.series import series_figure, variability_figure

        figures: dict[str, Callable[[], Any]] = {"states": partial(series_figure, self)}
        if np.isfinite(self.rmsf).any():
            figures["states_variability"] = partial(variability_figure, self)
        return figures

    def methods(self) -> Methods:
        return series_methods(self)

    def page(self) -> Page:
        return Page("series.html", list(self.figures()), self.comparisons, self._tracks_for)

    def _tracks_for(self, comparison: Comparison) -> Mapping[str, Floats]:
        """The values for its pairs. There are none unless one of its two structures is numbered as the reference is."""
        is_own_frame = self.is_trajectory and any(frame.name == self.reference for frame in self.frames)
        residue_of = {label: residue for residue, label in enumerate(self.labels)}
        for name, labels in ((comparison.name_a, comparison.labels_a), (comparison.name_b, comparison.labels_b)):
            if (is_own_frame or name == self.reference) and residue_of.keys() >= set(labels.tolist()):
                residues = [residue_of[label] for label in labels.tolist()]
                return {column: values[residues] for column, values in self.tracks.items()}
        return {}

    def write_own_files(self, folder: Path, b_factor: str) -> None:
        pass

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain data, ready for JSON. `melo_core.load` reads it back."""
        return series_store.write(self)
