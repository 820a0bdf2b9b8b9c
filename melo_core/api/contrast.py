"""contrast(), and the Contrast that it returns."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from ..analysis import group_findings
from ..analysis.contrast import Study
from ..analysis.units import Groups, find_units
from ..base.errors import MeloError
from ..base.options import Options
from ..base.paths import PathLike
from ..model import contrast as contrast_model
from ..model.document import Methods, Report
from ..model.result import FITTED_SCALES, DataTable, Page, Scales
from ..report import contrast as words
from ..store import contrast as contrast_store
from ..structure.members import as_list
from .base import BaseResult
from .comparison import Comparison, _with_words


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Contrast(contrast_model.Contrast, BaseResult):
    __doc__ = contrast_model.Contrast.__doc__
    kind = "contrast"
    main_figure = "contrast_profile"

    @classmethod
    def from_stored(cls, data: contrast_model.Contrast, record: dict[str, Any]) -> Contrast:
        return cls(**vars(replace(data, comparisons=(Comparison(data.comparison),))))

    def report(self, full: bool = True) -> Report:
        """Everything in words, for `melo_core.report.as_text`."""
        return words.contrast_report(self, full)

    def tables(self) -> dict[str, Callable[[], DataTable]]:
        return {stem: partial(DataTable, *table) for stem, table in words.contrast_tables(self).items()}

    def figures(self, scales: Scales = FITTED_SCALES) -> dict[str, Callable[[], Any]]:
        from ..plots import contrast as plots

        figures: dict[str, Callable[[], Any]] = {"contrast_profile": partial(plots.profile_figure, self)}
        if self.findings:
            figures["contrast_findings"] = partial(plots.findings_figure, self)
        return figures | {"contrast_map": partial(plots.map_figure, self)}

    def methods(self) -> Methods:
        """A paragraph for the methods of a paper, as `text`, and the `references` that it cites."""
        return words.contrast_methods(self)

    def page(self) -> Page:
        return Page("contrast.html", list(self.figures()), self.comparisons, lambda _: self.tracks)

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain data, ready for JSON. `from_dict` and `melo_core.load` read it back."""
        return contrast_store.write(self)


def contrast(
    first: Any,
    second: Any,
    *,
    names: Sequence[str] | None = None,
    topology: PathLike | Sequence[PathLike] | None = None,
    stride: int = 1,
    align: str = "auto",
    fit: str | list[str] | None = None,
    regions: Mapping[str, str] | None = None,
) -> Contrast:
    """Find what differs between two groups, and test it. Each run or independent structure counts once.

    Parameters
    ----------
    first, second
        Each as `compare_states` takes its structures. A member that cannot be used is listed in `left_out`.
    names
        Of the two groups. By default those of their folders or files.
    topology
        The GRO, PSF, TPR, PRMTOP or PDB file of the trajectories; or two, one for each group.
    stride
        Take only every so many frames of each run.
    align
        As for `compare`.
    fit, regions
        The residues to hold still, and parts to name and test, as in the first member of the first group.

    Examples
    --------
    >>> from melo_core.examples import ADK_CLOSED, ADK_OPEN
    >>> result = contrast(ADK_OPEN, ADK_CLOSED)
    >>> result.changed, result.design  # one structure a side proves nothing
    (False, 'none')
    """
    options, sides = Options.parse(align=align, fit=fit), (as_list(first), as_list(second))
    if not (isinstance(stride, Integral) and stride >= 1):
        raise MeloError(f"stride cannot be {stride!r}; use a whole number of 1 or more.")
    topologies = as_list(topology)
    if len(topologies) not in (1, 2):
        raise MeloError("Give one topology for both groups, or one for each.")
    with ExitStack() as cleanup:
        units = find_units(sides, (topologies[0], topologies[-1]), stride, cleanup)
        study = Study(Groups(units, _names(sides, names), options), options, regions or {})
        return from_study(study, units[0].files + units[-1].files)


def _names(sides: tuple[list[Any], list[Any]], given: Sequence[str] | None) -> tuple[str, str]:
    if given is not None:
        if isinstance(given, str) or len(set(given)) != 2 or len(given) != 2 or not all(given):
            raise MeloError(f"names cannot be {given!r}; give two different names, such as apo and holo.")
        return str(given[0]), str(given[1])
    names = []
    for side in sides:
        paths = [Path(each).expanduser().absolute() for each in side if isinstance(each, str | os.PathLike)]
        if len(paths) == len(side) == 1:
            names.append(paths[0].resolve().name.partition(".")[0])
        elif len(paths) == len(side) and len(folders := {path.parent.name for path in paths}) == 1:
            names.append(folders.pop())
    return (names[0], names[1]) if len(set(names) - {""}) == 2 else words.DEFAULT_NAMES


def from_study(study: Study, files: tuple[Path, ...] = ()) -> Contrast:
    """The data with their words."""
    groups, position = study.groups, study.outcomes["position"]
    findings = tuple(words.worded(study, each) for each in group_findings.find_group_differences(study))
    confounders = group_findings.find_confounders(study)
    has_column = study.column_of_pair[:, None] >= 0
    first, second = (
        np.where(has_column, each[study.column_of_pair], np.nan) for each in (position.first, position.second)
    )
    return Contrast(
        version=__version__,
        names=groups.names,
        options=study.options.to_dict(),
        changed=any(finding.confident for finding in findings),
        headline=words.headline(study, findings, confounders),
        findings=findings,
        notes=tuple(words.notes(study, confounders)),
        design=study.design,
        detectable=group_findings.detectable_shift(study),
        confounders=tuple(confounders),
        members=tuple(
            contrast_model.GroupMember(unit.name, 2 if unit.is_second else 1, len(rows), unit.is_run)
            for unit, rows in zip(groups.units, groups.rows, strict=True)
        ),
        left_out=tuple(groups.left_out),
        residues=group_findings.residue_rows(study),
        contacts=group_findings.contact_rows(study),
        side_chains=group_findings.rotamer_rows(study),
        melo_within=(study.scores[0], study.scores[1]),
        melo_between=study.scores[2],
        comparisons=(_with_words(study.shown_pair),),
        means=(first.astype(np.float32), second.astype(np.float32)),
        files=files,
    )
