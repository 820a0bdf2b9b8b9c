"""compare(), and the Comparison that it returns."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ..analysis.comparison import Analysis, analyse, paired_atoms
from ..analysis.motion import Setting
from ..analysis.regions import MeasuredRegion, measure
from ..base import progress
from ..base.errors import MeloError
from ..base.lazy import lazy
from ..base.options import ChainMapLike, Options, parse_regions, region_name
from ..chemistry import ChemistryRow, Contact, Interface, Ligand, MutationSite, PairedAtoms, SideChain
from ..model import comparison as comparison_model
from ..model.document import Methods, Report
from ..model.findings import Finding, Stretch
from ..model.names import parts_named
from ..model.ranges import find_pairs
from ..model.regions import FamilyState, NamedPart, Region
from ..model.result import FITTED_SCALES, DataTable, Page, Scales
from ..report import chemistry as chemistry_words
from ..report import comparison_report, console_report
from ..report.columns import as_fasta
from ..report.findings import Voice, worded, worded_stretch
from ..report.headline import Headline, headline
from ..report.methods import comparison_methods
from ..report.motions import region_text, state_text
from ..report.notes import notes
from ..report.tables import comparison_tables
from ..store import comparison as comparison_store
from ..structure import Protein
from ..structure.members import with_distinct_names
from .base import BaseResult

if TYPE_CHECKING:
    from ..morph import Morph

AnyRow = TypeVar("AnyRow", bound=ChemistryRow)


class Comparison(comparison_model.Comparison, BaseResult):
    __doc__ = comparison_model.Comparison.__doc__
    kind = "comparison"

    def __init__(self, data: comparison_model.Comparison, record: dict[str, Any] | None = None) -> None:
        """`record` is that of a result without structures, which can only be given back as it was saved."""
        vars(self).update(_data=data, _record=record)

    if not TYPE_CHECKING:  # which would then let any name pass

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_"):
                raise AttributeError(name)
            return getattr(self._data, name)

    _data: comparison_model.Comparison
    _record: dict[str, Any] | None

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self.__dataclass_fields__})

    @classmethod
    def from_stored(cls, data: comparison_model.Comparison, record: dict[str, Any]) -> Comparison:
        return Comparison(data, None if data.structures else record)

    @property
    def pair(self) -> Comparison:
        return self

    @lazy
    def copies(self) -> tuple[Comparison, ...]:
        return tuple(map(with_words, self._data.copies))

    @lazy
    def local_changes(self) -> tuple[Stretch, ...]:
        return tuple(map(worded_stretch, self._data.local_changes))

    @lazy
    def _atoms(self) -> PairedAtoms:
        return self._data.atoms if isinstance(self._data, Analysis) else paired_atoms(self)

    def morph(self, frames: int = 30) -> Morph:
        """All-atom frames from `a` to `b`, both included. They illustrate the change, and are no pathway."""
        from ..morph import make_morph

        return make_morph(self._atoms, frames)

    def measure(self, residues: str, name: str = "") -> Region:
        """How some residues moved: ranges of the first structure such as "A:117-164", chains, segments or names."""
        indices = find_pairs(self, residues)
        if not len(indices):
            raise MeloError("measure needs some residues, such as A:117-164.")
        known = [each for each in parts_named(self.regions, name or residues) if np.array_equal(each.indices, indices)]
        if known:
            return known[0]
        part = NamedPart.of_user(region_name(name or "selection"), indices)
        return _worded_region(self, measure(Setting(self), part))

    def finish(self) -> Comparison:
        """Compute now all that the report and the first picture show, so that showing them never waits."""
        stages: dict[str, Callable[[Comparison], object]] = {
            "Describing the residues": lambda each: each.c,
            "Comparing distances": lambda each: each.residue_sps,
            "Finding the segments": lambda each: each.segments,
            "Running MAMMOTH": lambda each: each.chains,
            "Scoring": lambda each: (each.rmsd, each.tm_score, each.lddt),
        }
        for number, (text, compute) in enumerate(stages.items(), start=1):
            progress.step(text, number / (len(stages) + 2))
            for comparison in (self, *self.copies):
                compute(comparison)
        progress.step("Finding what changed", 1 - 1 / (len(stages) + 2))
        _ = self.headline, self.local_changes, self.contacts, self.notes, self.view, self.regions
        return self

    def report(self, full: bool = True) -> Report:
        """Everything in words, for `melo_core.report.as_text`; or only the top of it, as a console shows it."""
        return comparison_report(self) if full else console_report(self)

    def tables(self) -> dict[str, Callable[[], DataTable]]:
        return comparison_tables(self)

    def figures(self, scales: Scales = FITTED_SCALES) -> dict[str, Callable[[], Any]]:
        from ..plots.figures import FIGURES, comparison_figure

        return {name: partial(comparison_figure, self, name, scales) for name in FIGURES}

    @property
    def main_figure(self) -> str | None:
        return "shift_map" if self.structures else None

    def methods(self) -> Methods:
        """A paragraph for the methods of a paper, as `text`, and the `references` that it cites."""
        return comparison_methods(self)

    def page(self) -> Page:
        return Page("comparison.html", comparisons=[self])

    def write_own_files(self, folder: Path, b_factor: str) -> None:
        from ..export.matrix import write_matrix
        from ..export.structures import write_structures

        (folder / "alignment.fasta").write_text(as_fasta(self), encoding="utf-8", errors="replace")
        write_matrix(self, folder)
        write_structures(self, folder, b_factor)

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain data, ready for JSON. `from_dict` and `melo_core.load` read it back."""
        return self._record or comparison_store.write(self)


class _NewComparison(Comparison):
    """One that is being computed, and so gets its sentences now."""

    _data: Analysis
    _voice: Voice

    def __init__(self, data: Analysis, voice: Voice) -> None:
        vars(self).update(_data=data, _record=None, _voice=voice)

    @lazy
    def headline(self) -> str:
        return self._headline.text

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        return tuple(replace(each, in_headline=each in self._headline.findings) for each in self._worded_findings)

    @lazy
    def _headline(self) -> Headline:
        return headline(self._data, self._worded_findings, self._voice)

    @lazy
    def _worded_findings(self) -> list[Finding]:
        return [worded(finding, self, self._voice) for finding in self._data.findings]

    @lazy
    def regions(self) -> tuple[Region, ...]:
        return tuple(_worded_region(self, region) for region in self._data.regions)

    @lazy
    def family_states(self) -> tuple[FamilyState, ...]:
        return tuple(replace(state, text=state_text(self, state)) for state in self._data.family_states)

    @lazy
    def notes(self) -> list[str]:
        return list(dict.fromkeys([*notes(self._data, self._voice), *self.chemistry_notes]))

    @lazy
    def chemistry_notes(self) -> tuple[str, ...]:
        return chemistry_words.notes(self._data.atoms)

    @lazy
    def bound_ligands(self) -> tuple[Ligand, ...]:
        return self._worded(self._data.bound_ligands)

    @lazy
    def ligands(self) -> tuple[Ligand, ...]:
        return self._worded(self._data.ligands)

    @lazy
    def contacts(self) -> tuple[Contact, ...]:
        return self._worded(self._data.contacts)

    @lazy
    def side_chains(self) -> tuple[SideChain, ...]:
        return self._worded(self._data.side_chains)

    @lazy
    def interfaces(self) -> tuple[Interface, ...]:
        return self._worded(self._data.interfaces)

    @lazy
    def mutation_sites(self) -> tuple[MutationSite, ...]:
        return self._worded(self._data.mutation_sites)

    def _worded(self, rows: Sequence[AnyRow]) -> tuple[AnyRow, ...]:
        return tuple(chemistry_words.worded(row, (self.name_a, self.name_b)) for row in rows)


def _worded_region(result: Comparison, region: Region) -> Region:
    assert isinstance(region, MeasuredRegion)
    return replace(region, text=region_text(result, region))


def with_words(data: comparison_model.Comparison, voice: Voice | None = None) -> Comparison:
    return _NewComparison(data, voice or Voice()) if isinstance(data, Analysis) else Comparison(data)


def compare(
    a: Protein,
    b: Protein,
    *,
    align: str = "auto",
    context: str = "auto",
    chain_map: ChainMapLike = None,
    repair: bool = False,
    fit: str | list[str] | None = None,
    regions: Mapping[str, str] | None = None,
    mates: bool = False,
    series: bool | str = False,
    assembly_commands: Mapping[str, str] | None = None,
    contrast_command: str = "melo contrast",
) -> Comparison:
    """Pair the residues of two proteins. Each score and finding is computed when it is first asked for.

    Parameters
    ----------
    a, b
        Proteins from `read`. Changes are described from `a` to `b`, and `a` is superposed on `b`.
    align
        "sequence" (Smith-Waterman), "structure" (TM-align) or "auto": by sequence wherever sequences match.
    context
        Whether chains outside the comparison count for surface and hydrogen bonds: "object" (yes),
        "selection" (no) or "auto": both are described from what they share.
    chain_map
        Chain pairs to score as one complex, such as "A:C B:D" or {"A": "C"}. By default they are found.
    repair
        Rebuild incomplete side chains first, on a copy. Needs PDBFixer.
    fit
        The part of `a` to hold still, such as "A:1-29,80-112", "B" or "S1". Everything is still scored.
    regions
        Your own names for parts of `a`, such as {"lid": "A:117-164"}. Findings use them, and each is measured.
    mates
        Where one is a crystal that holds only a part of the other's complex, complete it with its symmetry mates.
    series
        For viewers and series: whether `b` is the reference of a series, whose bound chains stay one complex; or "a"
        if that is.
    assembly_commands
        For viewers: for "a" and "b", the command that builds that structure's assembly.
    contrast_command
        For viewers: how their users type that command.

    Examples
    --------
    >>> from melo_core import read
    >>> from melo_core.examples import ADK_CLOSED, ADK_OPEN
    >>> result = compare(read(ADK_OPEN), read(ADK_CLOSED))
    >>> result.changed, result.pairs, round(result.melo, 1)
    (True, 214, 0.7)
    """
    if not (isinstance(a, Protein) and isinstance(b, Protein)):
        raise MeloError("compare takes two proteins; load each file with melo_core.read(path).")
    options = Options.parse(align, context, chain_map, repair, fit)
    analysis = analyse(*with_distinct_names(a, b), options, series=series, regions=parse_regions(regions), mates=mates)
    return with_words(analysis, Voice(assembly_commands=assembly_commands or {}, contrast_command=contrast_command))
