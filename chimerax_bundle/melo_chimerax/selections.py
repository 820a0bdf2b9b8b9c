"""Atom specifiers: from text to atoms and back, what the pickers offer, and names such as melo_S1."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from chimerax.atomic import AtomicStructure, Residue, Structure
from chimerax.core.commands import AtomSpecArg, deregister_selector, get_selector, register_selector
from chimerax.core.errors import UserError

from melo_core import MeloError
from melo_core.base.arrays import runs
from melo_core.session.viewer import Entry
from melo_core.structure.names import parent_letter

MOST_LISTED = 12  # structures in a message


def open_structures(session: Any) -> list[Any]:
    return sorted(session.models.list(type=AtomicStructure), key=lambda structure: structure.id)


def protein_residues(residues: Any) -> Any:
    """ChimeraX takes neither coarse beads nor a lone residue for protein, so without any other, names decide."""
    is_protein = residues.polymer_types == Residue.PT_AMINO
    if not is_protein.any():
        names = residues.names
        is_protein = np.isin(names, [name for name in set(names) if parent_letter(name)])
    return residues.filter(is_protein)


def specified(session: Any, spec: str, protein: bool) -> list[tuple[Any, Any]]:
    """Each structure with its atoms that `spec` names; if `protein`, only where they include some."""
    try:
        parsed, _, rest = AtomSpecArg.parse(spec.strip(), session)
    except UserError as error:
        raise MeloError(f"ChimeraX cannot read the specifier {spec!r} ({error}); check its spelling.") from None
    if rest.strip():
        raise MeloError(f"ChimeraX cannot read {rest.strip()!r} in the specifier {spec!r}; check its spelling.")
    atoms = parsed.evaluate(session).atoms
    if not len(atoms):
        models = ", ".join(map(entry_name, open_structures(session)[:MOST_LISTED]))
        advice = f"the open structures are {models}" if models else "open a structure first"
        raise MeloError(f"{spec} specifies no atoms; {advice}.")
    parts = [part for part in atoms.by_structure if not protein or len(protein_residues(part[1].unique_residues))]
    if not parts:
        raise MeloError(f"{spec} contains no protein; specify at least part of a protein chain.")
    return sorted(parts, key=lambda part: part[0].id)


def are_submodels(structures: Sequence[Any]) -> bool:
    """Whether these lie in one group, as the models of an NMR file and the copies from `sym` do."""
    group = structures[0].parent
    is_group = len(structures) > 1 and len(structures[0].id) > 1 and not isinstance(group, Structure)
    return is_group and all(each.parent is group and each.num_coordsets == 1 for each in structures)


def short_name(model: Any) -> str:
    """A model's name without the suffix of its file."""
    return re.sub(r"(?i)\.(pdb\d*|ent|cif|mmcif|pqr|gro|mol2)(\.gz)?(?= |$)", "", model.name)


def entry_name(model: Any) -> str:
    """Names need not be unique, so the number is part of it."""
    return f"{short_name(model)} #{model.id_string}"


def entries(session: Any) -> list[Entry]:
    """The open proteins, then each group of sub-models as one entry with a state for each."""
    found = {
        structure: Entry(entry_name(structure), model_spec(structure), chains, structure.num_coordsets)
        for structure in open_structures(session)
        if (chains := tuple(map(str.strip, dict.fromkeys(protein_residues(structure.residues).chain_ids))))
    }
    groups: dict[Any, list[Any]] = {}
    for structure in found:
        groups.setdefault(structure.parent, []).append(structure)
    grouped = [
        Entry(entry_name(group), f"#{group.id_string}", found[members[0]].chains, len(members))
        for group, members in groups.items()
        if are_submodels(members) and len(found.keys() & group.all_models()) == len(members)
    ]
    return [*found.values(), *grouped]


def model_spec(structure: Any) -> str:
    holds_structures = any(isinstance(model, Structure) for model in structure.all_models()[1:])
    return f"#!{structure.id_string}" if holds_structures else f"#{structure.id_string}"


def chains_spec(model: str, chains: Sequence[str]) -> str:
    plain = [chain for chain in chains if _is_plain(chain)]
    parts = [f"{model}/{','.join(plain)}"] if plain else []
    return " ".join(parts + [f"{model}::{_in_chain(chain)}" for chain in chains if not _is_plain(chain)])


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


class Names:
    """Names that work in any specifier. It removes only its own, and never takes one that the user has.

    They are selector functions: a frozen name would hold on to closed models, and break `save`.
    """

    def __init__(self, session: Any) -> None:
        self._session = session
        self._selectors: dict[str, Callable[..., None]] = {}

    def define(self, named: Mapping[str, Sequence[tuple[Any, Any]]]) -> None:
        """Replace all names. Each stands for some structures, with atoms of each."""
        for name, selector in self._selectors.items():
            if get_selector(name) is selector:
                deregister_selector(name)
        self._selectors = {name: _selector(parts) for name, parts in named.items() if get_selector(name) is None}
        for name, selector in self._selectors.items():
            register_selector(name, selector, self._session.logger, user=True, desc="from MELO")


def _selector(parts: Sequence[tuple[Any, Any]]) -> Callable[..., None]:
    def select(session: Any, models: Any, results: Any) -> None:
        for structure, atoms in parts:
            if structure in models and len(atoms):
                results.add_model(structure)
                results.add_atoms(atoms, bonds=True)

    return select
