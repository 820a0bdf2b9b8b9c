"""Ranks models by their MAMMOTH similarity to a target."""

from collections.abc import Sequence

from ..base import progress
from ..base.errors import MeloError
from ..base.options import Options
from ..mammoth import align
from ..model.ranking import Ranked, Ranking
from ..pairing import pair_proteins
from ..structure import Chain, Protein
from ..structure.members import Candidate

MIRROR_GAIN = 1.5  # times as many residues matched after reflection


def rank_models(target: Protein, models: Sequence[Candidate]) -> Ranking:
    """Align each model to `target`; of a complex, the longest chain pair. A bad model does not stop the rest."""
    entries, files = [], [target.header.file]
    for number, (name, read) in enumerate(models):
        progress.step(f"Aligning {name}", number / len(models))
        try:
            model = read()
            files.append(model.header.file)
            model_chain, target_chain = _chains(model, target)
            found = align(model_chain.ca, target_chain.ca)
            # Most folds are significantly like their own mirror image, so the P-value alone would pass one.
            needed = MIRROR_GAIN * found.matched
            is_mirror = (
                needed <= found.shorter
                and needed <= (reflected := align(-model_chain.ca, target_chain.ca)).matched
                and reflected.significant
            )
            entries.append(Ranked(name, found, model_chain, target_chain, is_mirror_image=is_mirror))
        except MeloError as error:
            entries.append(Ranked(name, None, error=str(error)))
    if not any(entry.mammoth for entry in entries):
        raise MeloError(entries[0].error if entries else "There are no models to rank; name at least one.")
    # Good models often match in full, and then the closer fit ranks first.
    entries.sort(key=lambda entry: (-entry.mammoth.minus_ln_p, entry.mammoth.rmsd) if entry.mammoth else (1, 0))
    return Ranking(target.name, tuple(entries), tuple(file for file in dict.fromkeys(files) if file))


def _chains(model: Protein, target: Protein) -> tuple[Chain, Chain]:
    if len(model.selected_chains) == len(target.selected_chains) == 1:
        return model.selected_chains[0], target.selected_chains[0]
    longest = pair_proteins(model, target, Options(), series=True).copies[0].longest
    return longest.a, longest.b
