"""The open proteins, as the panel's pickers offer them."""

from typing import Any

from melo_core.session.viewer import Entry

from . import specs


def entry_name(model: Any) -> str:
    """The number comes first, since a narrow picker cuts the end off."""
    return f"#{model.id_string} {model.name}"


def structure_entries(session: Any) -> dict[Any, Entry]:
    return {
        structure: Entry(entry_name(structure), specs.model_spec(structure), chains, structure.num_coordsets)
        for structure in specs.open_structures(session)
        if (chains := tuple(map(str.strip, dict.fromkeys(specs.protein_residues(structure.residues).chain_ids))))
    }


def all_entries(session: Any) -> list[Entry]:
    """The structures, then each ensemble as one entry with a state for each sub-model."""
    entries = structure_entries(session)
    groups: dict[Any, list[Any]] = {}
    for structure in entries:
        groups.setdefault(structure.parent, []).append(structure)
    ensembles = [
        Entry(entry_name(group), f"#{group.id_string}", entries[members[0]].chains, len(members))
        for group, members in groups.items()
        if specs.is_ensemble(members) and len(entries.keys() & group.all_models()) == len(members)
    ]
    return [*entries.values(), *ensembles]
