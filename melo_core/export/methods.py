"""A paragraph for the methods of a paper: what was done, with which version and options, and whom to cite."""

from dataclasses import dataclass
from typing import Any

from .. import __version__
from ..model.comparison import Comparison
from ..model.ranking import Ranking
from ..model.result import Result
from ..model.series import Series
from ..report import words

REFERENCES = {
    "melo": "Measuring and locating the changes in protein structure using MELO. Nature Communications. "
    "doi:10.1038/s41467-025-68110-8",
    "mammoth": "Ortiz AR, Strauss CEM, Olmea O (2002). MAMMOTH (Matching molecular models obtained from theory): an "
    "automated method for model comparison. Protein Science 11, 2606-2621. doi:10.1110/ps.0215902",
    "dssp": "Kabsch W, Sander C (1983). Dictionary of protein secondary structure: pattern recognition of "
    "hydrogen-bonded and geometrical features. Biopolymers 22, 2577-2637.",
    "tmalign": "Zhang Y, Skolnick J (2005). TM-align: a protein structure alignment algorithm based on the TM-score. "
    "Nucleic Acids Research 33, 2302-2309. doi:10.1093/nar/gki524",
}
_CONTEXTS = {"object": "all chains of each structure", "selection": "the compared chains alone"}
_REFITTED = "whose P-value was taken from this program's refitted distribution and not from the published one"


@dataclass(frozen=True)
class Methods:
    """`text` cites `references` by their numbers, from 1."""

    text: str
    references: list[str]


class _Citations(list[str]):
    def __call__(self, name: str) -> str:
        if name not in self:
            self.append(name)
        return f"[{self.index(name) + 1}]"


def methods(result: Result) -> Methods:
    """It cites only the methods whose numbers the result has."""
    cite = _Citations()
    if isinstance(result, Ranking):
        sentences = _ranking(result, cite)
    else:
        sentences = _series(result, cite) if isinstance(result, Series) else _comparison(result, cite)
    return Methods(" ".join(sentences), [REFERENCES[name] for name in cite])


def _program(version: str, options: dict[str, Any], cite: _Citations) -> str:
    chains = ",".join(":".join(pair) for pair in options.get("chain_map", ()))
    given = {name: chains if name == "chain_map" else value for name, value in options.items() if value}
    listed = "".join(f"{', ' if k else '; '}{name}={value}" for k, (name, value) in enumerate(given.items()))
    return f"MELO (melo-structure {version}{listed}), an independent implementation of the MELO method {cite('melo')}"


def _comparison(result: Comparison, cite: _Citations) -> list[str]:
    program = _program(result.version, result.options.to_dict(), cite)
    sentences = [
        f"{result.name_a} and {result.name_b} were compared with {program}.",
        f"{result.pairs:,} residues were paired {_pairing(result, cite)} "
        f"(chains {words.chain_map(result)}; identity {result.identity:.0%}).",
    ]
    if result.options.repair:
        sentences.append("Incomplete side chains were first rebuilt with PDBFixer.")
    shift = "The shift of protein segments (SPS) was computed from all Cα distances"
    if result.vss is None:
        sentences.append(f"{shift}; without complete backbones, there is no variation of secondary structure (VSS).")
    else:
        sentences.append(
            f"{shift}, and the variation of secondary structure (VSS) from the DSSP description {cite('dssp')} of "
            f"{_CONTEXTS[result.context]} (context {result.context}); the MELO-score is the larger of the two."
        )
    if not result.unrelated:
        still = result.options.fit or "the largest part that keeps its shape"
        sentences.append(
            f"Motions are given against {still} ({len(result.segments[0].indices):,} residues, superposed by their "
            "Cα atoms); the segments, findings and contacts are this program's additions to the published method."
        )
    if result.mammoth:
        chains = " of the longest chain pair" * (len(result.chain_map) > 1)
        sentences.append(f"The similarity{chains} was tested with MAMMOTH {cite('mammoth')}, {_REFITTED}.")
    return sentences


def _pairing(result: Comparison, cite: _Citations) -> str:
    # Chains without a sequence can be paired by the shape of their backbone, without TM-align.
    is_named = bool(((result.letters_a != "X") & (result.letters_b != "X")).any())
    if result.alignment == "sequence":
        return "by sequence"
    structure = f"by structure with TM-align {cite('tmalign')}" if is_named else "by structure"
    return structure if result.alignment == "structure" else f"by sequence and {structure}"


def _series(series: Series, cite: _Citations) -> list[str]:
    members = words.counted(len(series.frames), "frame" if series.is_trajectory else "structure")
    program = _program(series.version, series.options, cite)
    sentences = [
        f"{members} {'was' if len(series.frames) == 1 else 'were'} compared to {series.reference} with {program}."
    ]
    if series.options.get("align") == "structure" or any(each.alignment != "sequence" for each in series.comparisons):
        sentences.append(f"Pairing by structure used TM-align {cite('tmalign')}.")
    if any(frame.vss is not None for frame in series.frames):
        sentences.append(f"The variation of secondary structure (VSS) rests on DSSP {cite('dssp')}.")
    if series.clusters:
        sentences.append(
            f"They were grouped into {words.counted(len(series.clusters), 'cluster')} by their Cα distances, and "
            f"superposed on a common core of {len(series.core):,} residues for the fluctuations and principal "
            "components; these steps are this program's additions to the published method."
        )
    if any(each.mammoth for each in series.comparisons):
        sentences.append(f"The similarity of representatives was tested with MAMMOTH {cite('mammoth')}, {_REFITTED}.")
    return sentences


def _ranking(ranking: Ranking, cite: _Citations) -> list[str]:
    return [
        f"Models were ranked by their similarity to {ranking.target} with MAMMOTH {cite('mammoth')} as implemented "
        f"in MELO (melo-structure {__version__}), {_REFITTED}.",
        "Of a complex, the longest chain pair was aligned.",
    ]
