"""contrast(), and the Contrast that it returns."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import __version__
from ..analysis.groups import findings as group_findings
from ..analysis.groups.confounders import find_confounders
from ..analysis.groups.representatives import standing_for
from ..analysis.groups.study import Study
from ..analysis.groups.units import Groups, Unit, common_name, find_units
from ..analysis.view import best_view
from ..base.errors import MeloError
from ..base.lazy import lazy
from ..base.options import Options, parse_regions
from ..base.paths import PathLike
from ..model import contrast as contrast_model
from ..model.document import Methods, Report
from ..model.result import FITTED_SCALES, DataTable, Page, Scales
from ..report import contrast as words
from ..report.contrast_report import contrast_methods, contrast_report, contrast_tables
from ..store import contrast as contrast_store
from ..structure.members import as_list
from ..structure.trajectory import printable
from .base import BaseResult
from .comparison import Comparison, with_words

if TYPE_CHECKING:
    from ..morph import Morph


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Contrast(contrast_model.Contrast, BaseResult):
    __doc__ = contrast_model.Contrast.__doc__
    kind = "contrast"
    main_figure = "profile"

    @classmethod
    def from_stored(cls, data: contrast_model.Contrast, record: dict[str, Any]) -> Contrast:
        return cls(**vars(replace(data, comparisons=(Comparison(data.comparison),))))

    @lazy
    def pair(self) -> Comparison:
        """The representatives as pictures show them: with the verdict, the findings and the segments of the groups."""
        shown = Comparison(self.comparison)
        vars(shown).update(standing_for(self))
        vars(shown).update(view=best_view(shown, shown.findings))
        return shown

    def morph(self, frames: int = 30) -> Morph:
        """All-atom frames from the first group's representative to the second's."""
        return self.pair.morph(frames)

    def report(self, full: bool = True) -> Report:
        """Everything in words, for `melo_core.report.as_text`."""
        return contrast_report(self, full)

    def tables(self) -> dict[str, Callable[[], DataTable]]:
        return {stem: partial(DataTable, *table) for stem, table in contrast_tables(self).items()}

    def figures(self, scales: Scales = FITTED_SCALES) -> dict[str, Callable[[], Any]]:
        from ..plots.contrast import PROFILE_SIZE, ProfilePlot, distributions
        from ..plots.figures import as_figure, comparison_figure

        figures: dict[str, Callable[[], Any]] = {
            "profile": lambda: as_figure(ProfilePlot(self, self.pair, PROFILE_SIZE)),
            **{name: partial(comparison_figure, self.pair, name, scales) for name in ("motion", "shift_map")},
        }
        if self.findings:
            figures["distributions"] = lambda: as_figure(distributions(self))
        return figures

    def methods(self) -> Methods:
        """A paragraph for the methods of a paper, as `text`, and the `references` that it cites."""
        return contrast_methods(self)

    def page(self) -> Page:
        from ..export.contrast import contrast_sections

        return Page("contrast.html", comparisons=[self.pair], sections=partial(contrast_sections, self))

    def write_own_files(self, folder: Path, b_factor: str) -> None:
        from ..export.structures import write_structures

        write_structures(self.pair, folder, "supported")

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
        units = find_units(sides, (topologies[0], topologies[-1]), cleanup)
        study = Study(Groups(units, _names(sides, units, names), options, stride), options, parse_regions(regions))
        return from_study(study, units[0].files + units[-1].files)


def _names(sides: tuple[list[Any], list[Any]], units: list[Unit], given: Sequence[str] | None) -> tuple[str, str]:
    """Those given; or those of the groups' folders, or what their members' names start with."""
    if given is not None:
        if isinstance(given, str) or len(set(given)) != 2 or len(given) != 2 or not all(given):
            raise MeloError(f"names cannot be {given!r}; give two different names, such as apo and holo.")
        return str(given[0]), str(given[1])
    common = [common_name([unit for unit in units if unit.is_second == is_second]) for is_second in (False, True)]
    for first, second in (map(_folder_name, sides), common):
        if first and second and first != second:
            return first, second
    return words.DEFAULT_NAMES


def _folder_name(side: list[Any]) -> str:
    """That of the one folder that is given, or that holds several files that are given."""
    paths = [Path(each).expanduser().resolve() for each in side if isinstance(each, str | os.PathLike)]
    if len(paths) == len(side) == 1:
        return printable(paths[0].name) if paths[0].is_dir() else ""
    folders = {path.parent.name for path in paths}
    return printable(folders.pop()) if len(paths) == len(side) and len(folders) == 1 else ""


def from_study(study: Study, files: tuple[Path, ...] = ()) -> Contrast:
    """The data with their words."""
    groups, means, confounders = study.groups, study.mean_pair, find_confounders(study.groups)
    findings = words.with_headline_marked([words.worded(study, each) for each in group_findings.differences(study)])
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
        comparisons=(with_words(study.pair),),
        means=(means.ca_a.astype(np.float32), means.ca_b.astype(np.float32)),
        core=study.pairs_of(study.core),
        files=files,
    )
