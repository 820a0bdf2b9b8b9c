"""A paragraph for the methods of a paper: what was done, with which version and options, and whom to cite.

It cites only the methods whose numbers the result has.
"""

from collections.abc import Sequence
from typing import Any

from .. import __version__
from ..model.comparison import Comparison
from ..model.document import Methods
from ..model.ranking import Ranking
from ..model.series import Series
from ..parts import has_core
from . import words

MELO = (
    "Zheng L, et al. (2026). Measuring and locating the changes in protein structure using MELO. "
    "Nature Communications. doi:10.1038/s41467-025-68110-8"
)
MAMMOTH = (
    "Ortiz AR, Strauss CEM, Olmea O (2002). MAMMOTH (Matching molecular models obtained from theory): an "
    "automated method for model comparison. Protein Science 11, 2606-2621. doi:10.1110/ps.0215902"
)
DSSP = (
    "Kabsch W, Sander C (1983). Dictionary of protein secondary structure: pattern recognition of "
    "hydrogen-bonded and geometrical features. Biopolymers 22, 2577-2637."
)
TM_ALIGN = (
    "Zhang Y, Skolnick J (2005). TM-align: a protein structure alignment algorithm based on the TM-score. "
    "Nucleic Acids Research 33, 2302-2309. doi:10.1093/nar/gki524"
)
_CONTEXTS = {"object": "all chains of each structure", "selection": "the compared chains alone"}
_REFITTED = "whose P-value was taken from this program's refitted distribution and not from the published one"


class Citations:
    """Numbers the references in the order in which a paragraph first cites them."""

    def __init__(self) -> None:
        self._references: list[str] = []

    def __call__(self, reference: str) -> str:
        if reference not in self._references:
            self._references.append(reference)
        return f"[{self._references.index(reference) + 1}]"

    def paragraph(self, sentences: Sequence[str]) -> Methods:
        return Methods(" ".join(sentences), self._references)


def program(version: str, options: dict[str, Any], cite: Citations) -> str:
    """MELO's name, with its version and the options that were given."""
    chains = ",".join(":".join(pair) for pair in options.get("chain_map", ()))
    given = [
        f"{name}={chains if name == 'chain_map' else value}"
        for name, value in options.items()
        if value and value != "auto"
    ]
    details = f"melo-structure {version}"
    if given:
        details += f"; {', '.join(given)}"
    return f"MELO ({details}), an independent implementation of the MELO method {cite(MELO)}"


def comparison_methods(result: Comparison) -> Methods:
    cite = Citations()
    melo = program(result.version, result.options.to_dict(), cite)
    sentences = [
        f"{result.name_a} and {result.name_b} were compared with {melo}.",
        f"{result.pairs:,} residues were paired {_pairing(result, cite)} "
        f"(chains {words.chain_map(result)}; identity {result.identity:.0%}).",
    ]
    if result.copies:
        sentences.append(f"Of {len(result.copies) + 1} independent copies in the files, that one is reported.")
    if built := [each.name for each in (result.a, result.b) if each.is_assembly] if result.structures else []:
        sentences.append(f"The chains of {words.enumerated(built)} were taken as one assembly.")
    if result.options.repair:
        sentences.append("Incomplete side chains were first rebuilt with PDBFixer.")
    shift = "The shift of protein segments (SPS) was computed from all Cα distances"
    if result.vss is None:
        sentences.append(f"{shift}; without complete backbones, there is no variation of secondary structure (VSS).")
    else:
        sentences.append(
            f"{shift}, and the variation of secondary structure (VSS) from the DSSP description {cite(DSSP)} of "
            f"{_CONTEXTS[result.context]} (context {result.context}); the MELO-score is the larger of the two."
        )
    if not result.unrelated:
        still = result.options.fit or "the largest part that keeps its shape"
        frame = f"{still} ({len(result.segments[0].indices):,} residues, superposed by their Cα atoms)"
        if result.symmetry and not has_core(result):
            frame = f"the axis of the {result.symmetry.group} symmetry"
        added = "segments, findings and contacts" if result.contacts else "segments and findings"
        sentences.append(
            f"Motions are given against {frame}; the {added} are this program's additions to the published method."
        )
    if result.mammoth:
        chains = " of the longest chain pair" if len(result.chain_map) > 1 else ""
        sentences.append(f"The similarity{chains} was tested with MAMMOTH {cite(MAMMOTH)}, {_REFITTED}.")
    return cite.paragraph(sentences)


def _pairing(result: Comparison, cite: Citations) -> str:
    # Chains without a sequence can be paired by the shape of their backbone, without TM-align.
    is_named = bool(((result.letters_a != "X") & (result.letters_b != "X")).any())
    if result.alignment == "sequence":
        return "by sequence"
    structure = f"by structure with TM-align {cite(TM_ALIGN)}" if is_named else "by structure"
    return structure if result.alignment == "structure" else f"by sequence and {structure}"


def series_methods(series: Series) -> Methods:
    cite = Citations()
    count = sum(not frame.error for frame in series.frames)
    members = words.counted(count, "frame" if series.is_trajectory else "structure")
    melo = program(series.version, series.options, cite)
    sentences = [
        f"{members} {'was' if count == 1 else 'were'} compared to {series.reference} with {melo}.",
        "The shift of protein segments (SPS) was computed from all Cα distances.",
    ]
    if series.options.get("align") == "structure" or any(each.alignment != "sequence" for each in series.comparisons):
        sentences.append(f"Pairing by structure used TM-align {cite(TM_ALIGN)}.")
    if any(frame.vss is not None for frame in series.frames):
        sentences.append(f"The variation of secondary structure (VSS) rests on DSSP {cite(DSSP)}.")
    if series.clusters:
        sentences.append(
            f"Their Cα positions gave {words.counted(len(series.clusters), 'cluster')}, and they were "
            f"superposed on a common core of {len(series.core):,} residues for the fluctuations and principal "
            "components; these steps are this program's additions to the published method."
        )
    if any(frame.departure for frame in series.frames) and not series.is_trajectory and len(series.frames) > 2:
        sentences.append(
            "A member's departure is its largest Cα shift from the median of the others, in units of their median "
            "deviation at that residue."
        )
    if series.sites:
        sentences.append("Ligands were assigned to one site where they share the residues within 4 Å of them.")
    if series.associations:
        sentences.append(
            "Associations with the states were tested by Fisher's one-sided exact test, with Bonferroni's correction."
        )
    if any(each.mammoth for each in series.comparisons):
        which = "the representatives" if len(series.clusters) > 1 else "the two that differ most"
        sentences.append(f"The similarity of {which} was tested with MAMMOTH {cite(MAMMOTH)}, {_REFITTED}.")
    return cite.paragraph(sentences)


def ranking_methods(ranking: Ranking) -> Methods:
    cite = Citations()
    sentences = [
        f"Models were ranked by their similarity to {ranking.target} with MAMMOTH {cite(MAMMOTH)} as implemented "
        f"in MELO (melo-structure {__version__}), {_REFITTED}.",
        "Of a complex, the longest chain pair was aligned.",
    ]
    return cite.paragraph(sentences)
