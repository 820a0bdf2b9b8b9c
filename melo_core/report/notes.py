"""The caveats that go with the numbers of a comparison."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..analysis.comparison import Analysis
from ..base.arrays import Ints
from ..mammoth import MIN_RESIDUES
from ..pairing import Unpaired
from ..scores import THRESHOLD, is_wrap_artefact
from ..structure import Protein
from ..structure.overlap import overlapping_chains
from .findings import Voice
from .words import chain_names, counted, sentence

SHORTEST_FITTED_DOMAIN = 80  # residues, in the sets on which MELO's threshold was fitted


def notes(result: Analysis, voice: Voice) -> Iterator[str]:
    """What a reader must know to take the numbers rightly, the most important first."""
    sides = (("a", result.a, result.pairing.index_a), ("b", result.b, result.pairing.index_b))
    yield from (*result.pairing_notes, *result.a.notes, *result.b.notes)
    if not result.changed and any(finding.kind == "shift" for finding in result.findings):
        yield f"One pair cannot tell whether a shift matters; {voice.contrast_command} can, from several of each kind."
    if result.copies:
        yield (
            f"The files hold {len(result.copies) + 1} independent copies, so each is scored by itself. "
            "Give a chain map to score them as one complex."
        )
    if result.alignment != "sequence" and not result.unrelated:
        yield "Residues were paired by structure. That can stagger moving parts, so SPS can understate a motion."
    for side, protein, _ in sides:
        yield from _on_leftovers(protein, [part for part in result.unpaired if part.side == side])
        if overlaps := sorted({index for pair in overlapping_chains(protein) for index in pair}):
            names = chain_names([protein.chain_names[index] for index in overlaps])
            yield sentence(f"{names} of {protein.name} overlap, so each is described by itself")
        if protein.header.plddt:
            yield f"{protein.name} is a predicted model, whose file gives its pLDDT."
        elif protein.plddt is not None:
            yield f"The B-factors of {protein.name} are read as a predicted model's pLDDT."
    if result.surroundings.is_cut_out:
        yield "One structure lacks much that the other has, so VSS describes both from the residues that they share."
    for _, protein, paired in sides:
        yield from _on_missing_atoms(protein, paired)
    if is_wrap_artefact(result.vss, result.vss_unwrapped):
        yield (
            "Part of VSS comes from backbone angles near ±180° that flip sign. "
            f"With angles compared on the circle it is {result.vss_unwrapped:.3f}."
        )
    if result.pairs <= SHORTEST_FITTED_DOMAIN:
        yield f"The MELO-score's threshold of {THRESHOLD} was fitted on over {SHORTEST_FITTED_DOMAIN} residues."
    if result.mammoth is None:
        yield f"MAMMOTH is unavailable: it needs chains of at least {MIN_RESIDUES} residues."
    elif not result.mammoth.calibrated:
        yield (
            f"MAMMOTH's P-value is extrapolated: a chain of {result.mammoth.shorter} residues "
            "is outside the range of the single domains that it was fitted on."
        )


def _on_missing_atoms(protein: Protein, paired: Ints) -> Iterator[str]:
    has_backbone = protein.has_backbone[paired]
    incomplete = int(np.sum(protein.lacks_side_chain_atoms[paired] & has_backbone))
    if not has_backbone.any():
        only = "has only Cα atoms" if np.all(protein.heavy.name == "CA") else "lacks backbone atoms"
        yield f"VSS is unavailable: {protein.name} {only}, and VSS needs N, CA, C and O. The MELO-score is SPS alone."
    elif not has_backbone.all():
        yield f"{protein.name} lacks backbone atoms in {counted(np.sum(~has_backbone), 'residue')}, left out of VSS."
    if incomplete and protein.side_chain_atoms[paired].max() == 0:
        yield (
            f"{protein.name} is backbone-only: {counted(incomplete, 'missing side chain')} raise its surface area, "
            "which enters VSS. The repair option rebuilds them."
        )
    elif incomplete:
        yield f"{protein.name} has {counted(incomplete, 'incomplete side chain')}, which the repair option rebuilds."
    if rebuilt := protein.was_rebuilt[paired].sum():
        yield f"PDBFixer rebuilt {counted(rebuilt, 'side chain')} on a copy of {protein.name}."


def _on_leftovers(protein: Protein, unpaired: Sequence[Unpaired]) -> Iterator[str]:
    if spare := [part.chain for part in unpaired if part.kind == "crystal copy"]:
        yield f"Not compared, for want of a partner: {chain_names(spare)} of {protein.name}, a further copy."
    if left_out := sum(len(part.residues) for part in unpaired if part.kind == "fragments"):
        yield f"Left out: {counted(left_out, 'residue')} of {protein.name}, in fragments too short to place."
