"""The entry point."""

from .. import progress
from ..alignment import pair_proteins
from ..errors import MeloError
from ..options import ChainMapLike, Options
from ..protein import Protein
from ..repair import repaired
from .result import Comparison


def compare(
    a: Protein,
    b: Protein,
    *,
    align: str = "auto",
    context: str = "auto",
    chain_map: ChainMapLike = None,
    repair: bool = False,
) -> Comparison:
    """Pair the residues of two proteins. Each score is computed when it is first asked for.

    Parameters
    ----------
    a, b
        Proteins from `read`. Changes are told from `a` to `b`, and `a` is superposed on `b`.
    align
        "sequence" (Smith-Waterman), "structure" (TM-align) or "auto": sequence above 30% identity.
    context
        Whether chains outside the comparison count for surface and hydrogen bonds: "object" (yes),
        "selection" (no) or "auto": only where both objects hold the same chains.
    chain_map
        Chain pairs to score as one complex, such as "A:C B:D" or {"A": "C"}. By default they are found.
    repair
        Rebuild incomplete side chains first, on a copy. Needs PDBFixer.

    Examples
    --------
    >>> from melo_core import read
    >>> from melo_core.examples import ADK_CLOSED, ADK_OPEN
    >>> result = compare(read(ADK_OPEN), read(ADK_CLOSED))
    >>> result.pairs, round(result.melo, 1)
    (214, 0.7)
    """
    if not (isinstance(a, Protein) and isinstance(b, Protein)):
        raise MeloError("compare takes two proteins; load each file with melo_core.read(path).")
    options = Options.parse(align, context, chain_map, repair)
    if options.repair:
        a, b = repaired(a), repaired(b)
    progress.step("Pairing residues", 0.0)
    headline, *others = pair_proteins(a, b, options.align, options.chain_map)
    return Comparison(a, b, options, headline, tuple(Comparison(a, b, options, other) for other in others))
