"""Ranks models by their MAMMOTH similarity to a target."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from .. import mammoth, progress
from ..errors import MeloError
from ..pairing import pair_proteins
from ..structure import Chain, Protein

RANKING_FORMAT = 1

# A name, and a function that reads the structure, so that only one is in memory at a time.
Candidate = tuple[str, Callable[[], Protein]]


@dataclass(frozen=True, eq=False)
class Ranked:
    """One model: its result and the two chains that were aligned, or the reason why there is none."""

    name: str
    mammoth: mammoth.MammothResult | None
    model_chain: Chain | None = None
    target_chain: Chain | None = None
    error: str = ""


@dataclass(frozen=True, eq=False)
class Ranking:
    target: str
    entries: tuple[Ranked, ...]  # the most similar first, failures last

    def to_dict(self) -> dict[str, Any]:
        models = [
            {
                "model": entry.name,
                **(entry.mammoth.to_dict() if entry.mammoth else {}),
                "error": entry.error or None,
            }
            for entry in self.entries
        ]
        return {"format": RANKING_FORMAT, "target": self.target, "models": models}


def rank(target: Protein, models: Sequence[Candidate]) -> Ranking:
    """Align each model to `target`; of a complex, the longest chain pair. A bad model does not stop the rest."""
    entries = []
    for number, (name, read) in enumerate(models):
        progress.step(f"Aligning {name}", number / len(models))
        try:
            model_chain, target_chain = _chains(read(), target)
            entries.append(Ranked(name, mammoth.align(model_chain.ca, target_chain.ca), model_chain, target_chain))
        except MeloError as error:
            entries.append(Ranked(name, None, error=str(error)))
    if not any(entry.mammoth for entry in entries):
        raise MeloError(entries[0].error if entries else "There are no models to rank; name at least one.")
    # Good models often match in full, and then the closer fit ranks first.
    entries.sort(key=lambda entry: (-entry.mammoth.minus_ln_p, entry.mammoth.rmsd) if entry.mammoth else (1, 0))
    return Ranking(target.name, tuple(entries))


def _chains(model: Protein, target: Protein) -> tuple[Chain, Chain]:
    if len(model.selected_chains) == len(target.selected_chains) == 1:
        return model.selected_chains[0], target.selected_chains[0]
    longest = pair_proteins(model, target, "auto", ())[0].longest
    return longest.a, longest.b
