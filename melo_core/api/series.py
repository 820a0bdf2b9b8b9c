"""The Series that compare_states() returns."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..base.arrays import Floats
from ..model import comparison as comparison_model
from ..model import series as series_model
from ..model.document import Methods, Report
from ..model.members import MINOR_KINDS
from ..model.result import FITTED_SCALES, DataTable, Page, Scales
from ..report.methods import series_methods
from ..report.series import series_report, series_tables
from ..store import series as series_store
from .base import BaseResult
from .comparison import Comparison


@dataclass(frozen=True, eq=False, repr=False)
class Series(series_model.Series, BaseResult):
    __doc__ = series_model.Series.__doc__
    kind = "series"
    findings = ()
    main_figure = "states"

    @classmethod
    def from_stored(cls, data: series_model.Series, record: dict[str, Any]) -> Series:
        return cls(**vars(replace(data, comparisons=tuple(map(Comparison, data.comparisons)))))

    def report(self, full: bool = True) -> Report:
        """Everything in words, for `melo_core.report.as_text`."""
        return series_report(self)

    def tables(self) -> dict[str, Callable[[], DataTable]]:
        return {stem: partial(DataTable.of, rows) for stem, rows in series_tables(self).items()}

    def figures(self, scales: Scales = FITTED_SCALES) -> dict[str, Callable[[], Any]]:
        from ..plots.series import contacts_figure, ligands_figure, series_figure, variability_figure

        figures: dict[str, Callable[[], Any]] = {"states": partial(series_figure, self)}
        if np.isfinite(self.rmsf).any():
            figures["states_variability"] = partial(variability_figure, self)
        if self.comparisons and self.comparisons[0].structures:
            figures["states_motion"] = Comparison(self.comparisons[0]).figures(scales)["motion"]
        if self.contacts:
            figures["states_contacts"] = partial(contacts_figure, self)
        if any(
            each.shift is not None and each.kind not in MINOR_KINDS for frame in self.frames for each in frame.ligands
        ):
            figures["states_ligands"] = partial(ligands_figure, self)
        return figures

    def methods(self) -> Methods:
        """A paragraph for the methods of a paper, as `text`, and the `references` that it cites."""
        return series_methods(self)

    def page(self) -> Page:
        from ..export.members import members_scene, series_values

        figures = [stem for stem in self.figures() if stem not in ("states", "states_motion")]
        scenes = [members_scene(self, self.shapes)] if self.shapes else []
        return Page("series.html", figures, self.comparisons, self._tracks_for, None, scenes, series_values(self))

    def _tracks_for(self, comparison: comparison_model.Comparison) -> Mapping[str, Floats]:
        """The values for its pairs. There are none unless one of its two structures is numbered as the reference is."""
        is_own_frame = self.is_trajectory and any(frame.name == self.reference for frame in self.frames)
        residue_of = {label: residue for residue, label in enumerate(self.labels)}
        for name, labels in ((comparison.name_a, comparison.labels_a), (comparison.name_b, comparison.labels_b)):
            if (is_own_frame or name == self.reference) and residue_of.keys() >= set(labels.tolist()):
                residues = [residue_of[label] for label in labels.tolist()]
                return {column: values[residues] for column, values in self.tracks.items()}
        return {}

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain data, ready for JSON. `from_dict` and `melo_core.load` read it back."""
        return series_store.write(self)
