"""Ranks models by their MAMMOTH similarity to a target."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .. import records
from ..base import progress
from ..base.errors import MeloError
from ..base.options import Options
from ..mammoth import MammothResult, align
from ..pairing import pair_proteins
from ..structure import Chain, Protein
from ..structure.members import Candidate
from .notebook import InNotebook

RANKING_FORMAT = 2
MIRROR_GAIN = 1.5  # times as many residues matched after reflection


@dataclass(frozen=True, eq=False)
class Ranked:
    """One model: its result and the two chains that were aligned, or the reason why there is none."""

    name: str
    mammoth: MammothResult | None
    model_chain: Chain | None = None
    target_chain: Chain | None = None
    error: str = ""
    is_mirror_image: bool = False  # its reflection matches the target far better than it does


@dataclass(frozen=True, eq=False)
class Ranking(InNotebook):
    """Models by their similarity to `target`."""

    target: str
    entries: tuple[Ranked, ...]  # the most similar first, failures last
    files: tuple[Path, ...] = field(default=(), metadata={"stored": False})  # that it was read from

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain data, ready for JSON. `from_dict` and `melo_core.load` read it back."""
        models = [
            {
                "model": entry.name,
                **(entry.mammoth.to_dict() if entry.mammoth else {}),
                "error": entry.error or None,
                "mirror_image": entry.is_mirror_image,
            }
            for entry in self.entries
        ]
        stored = records.pack(records.to_record(self.entries))
        return {"format": RANKING_FORMAT, "kind": "ranking", "target": self.target, "models": models, "stored": stored}

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> "Ranking":
        """The ranking that `to_dict` gave. One of release 0.1 has the numbers, without chains and cores."""
        entries: Sequence[Ranked] = [Ranked("", None)] * len(record["models"])
        if "stored" in record:
            entries = records.from_record(tuple[Ranked, ...], records.unpack(record["stored"]))

        def as_saved(entry: Ranked, row: dict[str, Any]) -> Ranked:
            result = None if row["error"] else MammothResult.from_dict(row, entry.mammoth)
            return replace(entry, name=row["model"], mammoth=result, error=row["error"] or "")

        return cls(record["target"], tuple(map(as_saved, entries, record["models"])))


def rank(target: Protein, models: Sequence[Candidate]) -> Ranking:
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
