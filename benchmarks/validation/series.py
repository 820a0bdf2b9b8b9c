"""What a series says of its members: where a mutant stands out, and which compounds are covalent."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from melo_core import Protein, compare_states, read
from melo_core.structure.header import Header

from ..shared import archive, folder_of, table

NEAR_A = 8.0


def hidden(protein: Protein, chain: str) -> Protein:
    """The backbone of one chain, whose side chains would give a mutation away."""
    atoms = protein.atoms
    return Protein.from_atoms(
        atoms.take(
            (atoms.chain == chain) & np.isin(atoms.name, ["N", "CA", "C", "O"]) & (protein.residue_of_atom >= 0)
        ),
        protein.name,
    )


def departures_at_mutations() -> tuple[list[bool], float]:
    """For each mutant, whether its departure lies at the mutation; and the share of all residues that does."""
    found, chance, rows = [], [], table("archive/mutants.tsv")
    for name in dict.fromkeys(row["parent"] for row in rows):
        own = [row for row in rows if row["parent"] == name]
        parent = hidden(archive()[name], own[0]["parent_chain"])
        names = dict(zip(parent.atoms.number.tolist(), parent.atoms.residue_name.tolist(), strict=True))
        mutants = []
        for atoms in (hidden(archive()[row["mutant"]], row["mutant_chain"]).atoms for row in own):
            as_parent = np.array([names.get(number, "ALA") for number in atoms.number.tolist()])
            mutants.append(Protein.from_atoms(replace(atoms, residue_name=as_parent), f"mutant {len(mutants)}"))
        numbers = [str(key.number) for key in parent.keys]
        for row, frame in zip(own, compare_states([parent, *mutants]).frames[1:], strict=True):
            is_near = np.linalg.norm(parent.ca - parent.ca[numbers.index(row["mutation"][1:-1])], axis=1) <= NEAR_A
            found.append(bool(frame.departure and is_near[parent.labels == frame.departure.residue].any()))
            chance.append(is_near.mean())
    return found, float(np.mean(chance))


def covalent_fragments(has_links: bool) -> tuple[int, int, set[int | None]]:
    """How many members agree with their LINK record, of how many; and the sites of those within 5 Å of Cys145."""
    rows = table("stories/fragments.tsv")
    members = [read(folder_of("stories/fragments") / f"{row['structure']}.pdb") for row in rows]
    frames = compare_states(members if has_links else [replace(each, header=Header()) for each in members]).frames
    agreeing, sites = 0, set()
    for row, frame in zip(rows, frames, strict=True):
        compounds = [each for each in frame.ligands if each.name == "LIG"]
        agreeing += any(each.covalent for each in compounds) == (row["link_record"] == "1")
        if float(row["distance_to_cys145"]) <= 5:
            sites.add(min((each.site for each in compounds), default=None))
    return agreeing, len(rows), sites


def section(figures: Path) -> str:
    found, chance = departures_at_mutations()
    (agreeing, count, sites), (without, _, _) = covalent_fragments(True), covalent_fragments(False)
    return f"""## Members of a series

- **Mutants.** With each mutant given its parent's sequence and no side chains, the residue at which it stands out lies
within {NEAR_A:.0f} Å of the mutation for **{np.mean(found):.0%}** of {len(found)} single mutants of three proteins,
most of T4 lysozyme. Chance is {chance:.0%}. One constant was tuned on these.
- **Fragments.** Of {count} complexes of the SARS-CoV-2 main protease, from the XChem screen at Diamond Light Source,
{agreeing} are called covalent or not as their LINK records say, and {without} with those records removed. The compounds
within 5 Å of Cys145 lie at {len(sites)} site{"" if len(sites) == 1 else "s"}. The rule for sites was tuned on these."""
