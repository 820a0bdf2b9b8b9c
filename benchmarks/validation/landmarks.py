"""The families and states that MELO names, beside the labels of other groups."""

import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

from melo_core import MeloError, read
from melo_core.landmarks import Domain, find_landmarks

from .. import markdown
from ..shared import SHARED, table

FAMILIES = {
    "protein kinase": ("CDK2", "AurA", "JNK1", "PKA", "CHK1", "PIM1"),
    "class A GPCR": ("rhodopsin", "A2A"),
    "small GTPase": ("Ras", "Arf6"),
}
FAMILY_OF = {protein: family for family, proteins in FAMILIES.items() for protein in proteins}
NONE = "none of these"


def annotated(archive: str) -> Iterator[tuple[str, list[Domain]]]:
    """The name and the domains of each readable structure in an archive."""
    with tempfile.TemporaryDirectory() as folder, tarfile.open(SHARED / archive) as files:
        files.extractall(folder, filter="data")
        for path in sorted(Path(folder).rglob("*.pdb")):
            try:
                protein = read(path)
            except MeloError:
                continue
            yield path.stem, [domain for chain in protein.chains for domain in find_landmarks(protein, chain)]


def family_rows(found: dict[str, list[Domain]]) -> list[list[str]]:
    proteins = {row[side]: row["protein"] for row in table("stories/pairs.tsv") for side in "ab"}
    proteins |= {row["structure"]: row["group"] for row in table("stories/states.tsv")}
    rows = []
    for family in (*FAMILIES, NONE):
        members = [name for name, protein in proteins.items() if FAMILY_OF.get(protein, NONE) == family]
        right = sum(({domain.family for domain in found[name]} or {NONE}) == {family} for name in members)
        rows.append([f"Family: {family}", str(len(members)), str(right)])
    return rows


def state_rows(found: dict[str, list[Domain]]) -> list[list[str]]:
    rows = []
    for group, title in (("CDK2", "DFG and αC of CDK2"), ("rhodopsin", "activation of rhodopsin")):
        labelled = [row for row in table("stories/states.tsv") if row["group"] == group]
        right = 0
        for row in labelled:
            texts = {state.text for domain in found[row["structure"]] for state in domain.states}
            right += texts >= set(row["state"].replace("alpha", "α").split())
        rows.append([f"State: {title}", str(len(labelled)), str(right)])
    return rows


def names_in(archive: str) -> str:
    """How many structures an archive has, and which get a name."""
    found = dict(annotated(archive))
    members: dict[str, list[str]] = {}
    for name, domains in found.items():
        for family in {domain.family for domain in domains}:
            members.setdefault(family, []).append(name)
    listed = "; ".join(f"{family}: {', '.join(names)}" for family, names in sorted(members.items()))
    return f"Of {len(found)}, these get a name. {listed[0].upper()}{listed[1:]}."


def section(figures: Path) -> str:
    found = dict(annotated("stories/structures.tar.xz"))
    rows = family_rows(found) + state_rows(found)
    return f"""## Landmarks

Does MELO give the right [names](landmarks.md), and none to other proteins? The states were labelled by Kinformation
and GPCRdb. These structures were in view when the geometric checks were set.

{markdown.table(["Label", "Structures", "MELO agrees"], rows)}

- Whole entries of the wwPDB: {names_in("archive/entries.tar.xz")}
- Domains of many folds, as Cα traces: {names_in("folds/domains.tar.xz")}"""
