"""The caveats that go with a comparison's numbers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, SupportsInt

import numpy as np

from ..arrays import Ints
from ..mammoth import MIN_RESIDUES
from ..scores import THRESHOLD, is_wrap_artefact
from ..structure import Chain, Protein

if TYPE_CHECKING:
    from .comparison import Comparison

SHORTEST_FITTED_DOMAIN = 80  # residues, in the sets on which MELO's threshold was fitted


def notes_on(result: Comparison) -> list[str]:
    everything = (result, *result.copies)
    sides = [
        (result.a, result.pairing.index_a, [chain for part in everything for chain in part.pairing.chains_a]),
        (result.b, result.pairing.index_b, [chain for part in everything for chain in part.pairing.chains_b]),
    ]
    notes = list(_on_scores(result))
    for protein, paired, chains in sides:
        notes += [*_on_missing_atoms(protein, paired), *_on_spare_chains(protein, chains)]
    return list(dict.fromkeys([*notes, *_on_mammoth(result)]))


def _on_scores(result: Comparison) -> Iterator[str]:
    if is_wrap_artefact(result.vss, result.vss_unwrapped):
        yield (
            "VSS is high because backbone angles near ±180° flip sign. "
            f"With angles compared on the circle it is {result.vss_unwrapped:.3f}, below the threshold."
        )
    if result.alignment != "sequence" and not result.unrelated:
        yield "TM-align paired the residues. It staggers moving parts, so SPS can understate a motion."
    if result.copies:
        yield (
            f"The files hold {len(result.copies) + 1} copies whose contacts are not the same in both, "
            "so each is scored by itself. Give a chain map to score them as one complex."
        )
    if result.pairs <= SHORTEST_FITTED_DOMAIN:
        yield f"The threshold of {THRESHOLD} was fitted on domains of over {SHORTEST_FITTED_DOMAIN} residues."


def _on_missing_atoms(protein: Protein, paired: Ints) -> Iterator[str]:
    has_backbone = protein.has_backbone[paired]
    incomplete = int(np.sum(protein.lacks_side_chain_atoms[paired] & has_backbone))
    if not has_backbone.any():
        only = "has only Cα atoms" if np.all(protein.heavy.name == "CA") else "lacks backbone atoms"
        yield f"VSS is unavailable: {protein.name} {only}, and VSS needs N, CA, C and O. The MELO-score is SPS alone."
    elif not has_backbone.all():
        yield f"{protein.name} lacks backbone atoms in {_count(np.sum(~has_backbone), 'residue')}, left out of VSS."
    if incomplete and protein.side_chain_atoms[paired].max() == 0:
        yield (
            f"{protein.name} is backbone-only: {_count(incomplete, 'missing side chain')} raise its surface area, "
            "which enters VSS. The repair option rebuilds them."
        )
    elif incomplete:
        yield f"{protein.name} has {_count(incomplete, 'incomplete side chain')}, which the repair option rebuilds."
    if rebuilt := protein.was_rebuilt[paired].sum():
        yield f"PDBFixer rebuilt {_count(rebuilt, 'side chain')} on a copy of {protein.name}."


def _on_spare_chains(protein: Protein, paired: Sequence[Chain]) -> Iterator[str]:
    if spare := [chain.name for chain in protein.selected_chains if chain not in paired]:
        yield f"Not compared, for want of a partner: {protein.name} chain{'s' * (len(spare) > 1)} {', '.join(spare)}."


def _on_mammoth(result: Comparison) -> Iterator[str]:
    if result.mammoth is None:
        yield f"MAMMOTH is unavailable: it needs chains of at least {MIN_RESIDUES} residues."
    elif not result.mammoth.calibrated:
        yield (
            f"MAMMOTH's P-value is extrapolated: a chain of {result.mammoth.shorter} residues "
            "is outside the range of the single domains that it was fitted on."
        )


def _count(number: SupportsInt, noun: str) -> str:
    return f"{number} {noun}{'s' * (int(number) != 1)}"
