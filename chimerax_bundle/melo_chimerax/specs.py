"""From atom specifiers to atoms, and from chains and residues back to specifiers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from chimerax.atomic import AtomicStructure, Residue, Structure
from chimerax.core.commands import AtomSpecArg
from chimerax.core.errors import UserError

from melo_core import MeloError
from melo_core.arrays import runs


def protein_residues(residues: Any) -> Any:
    return residues.filter(residues.polymer_types == Residue.PT_AMINO)


def open_structures(session: Any) -> list[Any]:
    return sorted(session.models.list(type=AtomicStructure), key=lambda structure: structure.id)


def specified_protein(session: Any, spec: str) -> list[tuple[Any, Any]]:
    """Each structure in which `spec` takes in some protein, with the specified atoms."""
    try:
        parsed, _, rest = AtomSpecArg.parse(spec.strip(), session)
    except UserError as error:
        raise MeloError(f"ChimeraX cannot read the specifier {spec!r} ({error}); check its spelling.") from None
    if rest.strip():
        raise MeloError(f"ChimeraX cannot read {rest.strip()!r} in the specifier {spec!r}; check its spelling.")
    atoms = parsed.evaluate(session).atoms
    if not len(atoms):
        models = ", ".join(map(label, open_structures(session)[:12]))
        cure = f"the open structures are {models}" if models else "open a structure first"
        raise MeloError(f"{spec} specifies no atoms; {cure}.")
    parts = [part for part in atoms.by_structure if len(protein_residues(part[1].unique_residues))]
    if not parts:
        raise MeloError(f"{spec} contains no protein; specify at least part of a protein chain.")
    return sorted(parts, key=lambda part: part[0].id)


def one_structure(session: Any, spec: str, state: int | None) -> tuple[Any, Any, int | None]:
    """The structure, its specified atoms and its own state. The states of an ensemble are its sub-models."""
    parts = specified_protein(session, spec)
    if len(parts) == 1:
        return *parts[0], state
    if state is None or not is_ensemble([structure for structure, _ in parts]):
        numbers = ", ".join(model_spec(structure) for structure, _ in parts[:4]) + ", …" * (len(parts) > 4)
        raise MeloError(f"{spec} spans {len(parts)} structures ({numbers}); narrow it to one, or use melo states.")
    if not 1 <= state <= len(parts):
        raise MeloError(f"{spec} has no state {state}; its sub-models are states 1 to {len(parts)}.")
    return *parts[state - 1], None


def is_ensemble(structures: Sequence[Any]) -> bool:
    """Whether these are sub-models of one group, as ChimeraX opens the models of an NMR file."""
    group = structures[0].parent
    is_group = len(structures) > 1 and len(structures[0].id) > 1 and not isinstance(group, Structure)
    return is_group and all(each.parent is group and each.num_coordsets == 1 for each in structures)


def label(structure: Any) -> str:
    """Names need not be unique, so the number is part of it."""
    return f"{structure.name} #{structure.id_string}"


def model_spec(structure: Any) -> str:
    holds_structures = any(isinstance(model, Structure) for model in structure.all_models()[1:])
    return f"#{'!' * holds_structures}{structure.id_string}"


def chains_spec(model: str, chains: Sequence[str]) -> str:
    plain = [chain for chain in chains if _is_plain(chain)]
    parts = [f"{model}/{','.join(plain)}"] if plain else []
    return " ".join(parts + [f"{model}::{_in_chain(chain)}" for chain in chains if not _is_plain(chain)])


def part_spec(structure: Any, atoms: Any, given: str) -> str:
    """A specifier for the protein that `given` found in one structure. Unlike `sel`, it keeps its meaning."""
    chosen, whole = protein_residues(atoms.unique_residues), protein_residues(structure.residues)
    if len(chosen) == len(whole):
        return model_spec(structure)
    chains = list(dict.fromkeys(chosen.chain_ids))
    if len(chosen) == np.isin(whole.chain_ids, chains).sum():
        return chains_spec(model_spec(structure), chains)
    spec = residues_spec(structure, chosen)
    ((_, found),) = specified_protein(structure.session, spec)
    numbers_are_unique = len(protein_residues(found.unique_residues)) == len(chosen)
    return spec if numbers_are_unique else f"{model_spec(structure)} & ({given})"


def residues_spec(structure: Any, residues: Any) -> str:
    model, everything = model_spec(structure), structure.residues
    inserted = set(everything.numbers[everything.insertion_codes != ""].tolist())
    parts = []
    for chain in dict.fromkeys(residues.chain_ids):
        numbers = _numbers(residues.filter(residues.chain_ids == chain), inserted)
        parts.append(f"{model}/{chain}:{numbers}" if _is_plain(chain) else f"{model}:{numbers}::{_in_chain(chain)}")
    return " ".join(parts)


def _numbers(residues: Any, inserted: set[int]) -> str:
    """A range would take in the insertions within it, so numbers that have any are listed one by one."""
    plain = np.unique([residue.number for residue in residues if residue.number not in inserted])
    spans = (plain[run] for run in runs(plain - np.arange(len(plain))))
    ranges = [f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans]
    singles = [f"{residue.number}{residue.insertion_code}" for residue in residues if residue.number in inserted]
    return ",".join(ranges + singles)


def _is_plain(chain: str) -> bool:
    return chain.isascii() and chain.isalnum()


def _in_chain(chain: str) -> str:
    """An attribute test. ChimeraX keeps a blank chain as a space, and reads * ? [ as wildcards."""
    pattern = "".join(f"[{letter}]" if letter in "*?[" else letter for letter in chain or " ")
    quote = "'" if '"' in chain else '"'
    return f"chain_id=={quote}{pattern}{quote}"
