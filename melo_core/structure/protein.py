"""Protein: the residues of one state of one object, and which of them are to be compared."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..base.arrays import Bools, Floats, Ints, Strings, repeats, runs
from ..base.errors import MeloError
from ..base.lazy import lazy
from .atoms import AtomTable
from .chains import BLANK_CHAIN, Residues, are_bonded, build_chains, chain_names, sequence_positions
from .checks import (
    check_chain_length,
    check_finite,
    check_geometry,
    check_scale,
    check_size,
    without_unplaced_atoms,
)
from .confidence import plddt
from .header import Header
from .names import BACKBONE, HOMOSERINE_ATOMS, IMIDAZOLE_ATOMS, SIDE_CHAIN_ATOMS, parent_letter
from .periodic import Topology, check_jumps, find_jumps, is_box, make_whole
from .residues import Grouping, HeavyAtoms, ResidueKey, group_atoms, heavy_atoms
from .symmetry import Assembly, Cell
from .trace import is_coarse_grained

FUSION_JUMP = 300  # in residue numbers; a fusion partner is numbered from 1001 or so, and few gaps are this long


@dataclass(frozen=True, eq=False)
class Chain:
    """Some or all residues of one chain, as the alignments see them."""

    index: int
    name: str
    residues: Ints
    sequence: str
    sequence_position: Ints
    ca: Floats

    def __len__(self) -> int:
        return len(self.residues)

    def take(self, rows: Ints) -> Chain:
        sequence = np.frombuffer(self.sequence.encode(), np.uint8)[rows].tobytes().decode()
        return Chain(self.index, self.name, self.residues[rows], sequence, self.sequence_position[rows], self.ca[rows])


@dataclass(frozen=True, eq=False, repr=False)
class Protein:
    """Parallel arrays with one row per amino acid, chain by chain.

    Residues outside `selected` are not compared, but remain as context for surface and hydrogen bonds.

    Attributes
    ----------
    name : str
        What stands for it in reports and errors.
    labels, letters : (residues,) arrays
        Each residue's name, such as "A:49", and its one-letter amino acid.
    selected : (residues,) array
        Whether each residue is to be compared.
    chain_names : tuple of str
        As a chain map takes them.
    notes : tuple of str
        What reading has mended or assumed.
    """

    name: str
    atoms: AtomTable  # as given, ligands included
    residue_of_atom: Ints  # -1 for an atom that is not protein
    heavy: HeavyAtoms
    chain_names: tuple[str, ...]
    keys: tuple[ResidueKey, ...]
    labels: Strings  # "A:49", "H:100B"
    letters: Strings
    chain: Ints  # index into chain_names
    sequence_position: Ints  # position in the chain's sequence, unresolved residues counted
    backbone: Floats  # (n, 4, 3): N, CA, C, O; NaN where missing
    selected: Bools
    was_rebuilt: Bools  # side chains that `repair` completed
    cell: Cell | None = None
    assemblies: tuple[Assembly, ...] = ()  # those that the file's header offers
    is_assembly: bool = False  # built from the header, or stored as copies in several models: one complex
    is_default_frame: bool = False  # one of the models or frames of its file or object, which nobody chose
    notes: tuple[str, ...] = ()  # sentences for the report, on what reading has mended or assumed
    header: Header = field(default_factory=Header)
    named_chains: tuple[int, ...] = ()  # indices, in the order in which `select_chains` was given them
    # DSSP values by context, so that a structure compared many times is described once.
    memo: dict[Any, Any] = field(default_factory=dict)

    @classmethod
    def from_atoms(cls, atoms: AtomTable, name: str, *, cell: Cell | None = None) -> Protein:
        """Find the protein among `atoms`; `name` stands for it in reports and errors."""
        grouping = group_atoms(atoms)
        check_size(name, len(grouping.keys))
        heavy = heavy_atoms(atoms, grouping)
        check_finite(name, heavy, grouping.keys)
        heavy, notes = without_unplaced_atoms(name, heavy, grouping)
        whole = make_whole(name, Topology.of(atoms, heavy, grouping.residue_of_atom), atoms.xyz, cell)
        if whole is not atoms.xyz:
            if np.array_equal(whole[heavy.row], heavy.xyz):
                notes += (f"Ligands or ions of {name} lie in another periodic image, and were brought back.",)
            else:
                notes += (f"{name} crosses the edge of its periodic box, and was made whole.",)
            atoms, heavy = replace(atoms, xyz=whole), replace(heavy, xyz=whole[heavy.row])
        residues = _residues(atoms, heavy, grouping)
        check_scale(name, residues.backbone[:, 1], atoms.number[grouping.ca_rows], grouping.keys)
        chains = build_chains(residues)
        if not chains:
            raise MeloError(f"{name} contains no protein; MELO compares chains of amino acids.")

        members = [chain.residues for chain in chains]
        order = np.concatenate(members)
        new_index = np.full(len(grouping.keys) + 1, -1)  # the last entry maps -1 to -1
        new_index[order] = np.arange(len(order))
        residue_of_atom = new_index[grouping.residue_of_atom]
        selected = np.zeros(len(order), dtype=bool)
        selected[residue_of_atom[atoms.selected & (residue_of_atom >= 0)]] = True
        if not selected.any():
            raise MeloError(f"{name} contains no protein; select at least part of a protein chain.")
        keys = tuple(map(grouping.keys.__getitem__, order.tolist()))
        chain = np.repeat(np.arange(len(chains)), list(map(len, members)))
        names = chain_names(chains)
        check_chain_length(name, names, np.bincount(chain[selected]))
        labels = _unique_labels(keys, chain, names)
        heavy, backbone = heavy.reindexed(new_index), residues.backbone[order]
        number = atoms.number[grouping.ca_rows[order]]
        check_geometry(name, heavy, backbone[:, 1], chain, labels)
        check_jumps(name, backbone, chain, number, labels)
        if is_coarse_grained(atoms.name[grouping.ca_rows]):
            notes += (
                f"{name} is coarse-grained; its backbone beads stand for Cα atoms, from which they lie about 1 Å.",
            )
        # Copies in several models share a chain label.
        is_assembly = len({(own.label, residues.model[own.last]) for own in chains}) > len(
            {own.label for own in chains}
        )
        return cls(
            name=name,
            atoms=atoms,
            residue_of_atom=residue_of_atom,
            heavy=heavy,
            chain_names=names,
            keys=keys,
            labels=np.array(labels),
            letters=np.array([letter or "X" for letter in residues.letters], dtype="U1")[order],
            chain=chain,
            sequence_position=_sequence_positions(number, chain, backbone),
            backbone=backbone,
            selected=selected,
            was_rebuilt=np.zeros(len(order), dtype=bool),
            cell=cell,
            is_assembly=is_assembly,
            notes=notes,
        )

    def with_coordinates(self, xyz: Floats) -> Protein:
        """The same residues and chains at new (atoms, 3) positions, one for each row of `atoms`."""
        xyz = np.asarray(xyz, dtype=np.float64)
        heavy = replace(self.heavy, xyz=xyz[self.heavy.row])
        check_finite(self.name, heavy, self.keys)
        return replace(
            self, atoms=replace(self.atoms, xyz=xyz), heavy=heavy, backbone=heavy.backbone(len(self)), memo={}
        )

    def gathered(self, guide: Floats | None = None) -> Protein:
        """With its molecules in the periodic images in which they touch; itself if they are there already.

        `guide` holds each residue's Cα position in another structure, or NaN.
        """
        if not self.may_be_wrapped:
            return self
        topology = self.topology
        if guide is None:
            guide = np.full_like(self.ca, np.nan)
        guide = guide[self.residue_of_atom[topology.ca_rows]]
        xyz = make_whole(self.name, topology, self.atoms.xyz, self.cell, guide)
        return self if xyz is self.atoms.xyz else self.with_coordinates(xyz)

    def assembly(self, name: str | int) -> Protein:
        """One of `assemblies`, built. Further copies of chain A are named A.2, A.3 and so on."""
        found = next((assembly for assembly in self.assemblies if assembly.name == str(name).strip()), None)
        if found is None:
            names = ", ".join(assembly.name for assembly in self.assemblies)
            existing = f"its assemblies are {names}" if names else "its header describes none"
            raise MeloError(f"{self.name} has no assembly {name}; {existing}.")
        return self.built(found, f"{self.name} assembly {found.name}")

    def built(self, assembly: Assembly, name: str) -> Protein:
        check_size(name, sum(len(chain) * assembly.copies(self.keys[chain.residues[0]].chain) for chain in self.chains))
        built = Protein.from_atoms(assembly.build(self.atoms), name, cell=self.cell)
        return replace(built, is_assembly=True, notes=self.notes, header=self.header)

    @lazy
    def numbering(self) -> Ints:
        """A number that residues share for as long as their own numbers run on, unlike those of a fusion partner."""
        steps = np.diff([key.number for key in self.keys], prepend=0)
        return self.chain + np.cumsum((steps < 0) | (steps > FUSION_JUMP))

    def __len__(self) -> int:
        return len(self.keys)

    def __repr__(self) -> str:
        chains = ", ".join(chain.name for chain in self.selected_chains)
        return f"<Protein {self.name}: {self.selected.sum()} residues of {chains}>"

    @property
    def ca(self) -> Floats:
        """(residues, 3) Cα positions in Å."""
        return self.backbone[:, 1]

    @lazy
    def ca_rows(self) -> Ints:
        """The row of `atoms` of each residue's Cα."""
        return self.heavy.row[self.heavy.backbone_index(len(self))[:, 1]]

    @lazy
    def may_be_wrapped(self) -> bool:
        return is_box(self.cell, len(self)) or bool(len(find_jumps(self.ca, self.chain)))

    @lazy
    def topology(self) -> Topology:
        return Topology.of(self.atoms, self.heavy, self.residue_of_atom)

    @lazy
    def plddt(self) -> Floats | None:
        """Each residue's confidence from 0 to 100, as the file declares it or its B-factors hold it; or None."""
        if declared := self.header.plddt:  # a residue that it leaves out, such as a modified one, is not in doubt
            return np.array([declared.get((key.chain, key.number, key.insertion), 100.0) for key in self.keys])
        if self.header.holds_scores:
            return None
        has_gaps = any(chain.sequence_position[-1] >= len(chain) for chain in self.chains)
        is_complete = self.keys[0].number == 1 and not (has_gaps or self.cell or self.lacks_side_chain_atoms.any())
        return plddt(self.atoms, self.heavy, is_complete)

    @lazy
    def has_backbone(self) -> Bools:
        return np.isfinite(self.backbone[:, :, 0].sum(axis=1))

    @lazy
    def side_chain_atoms(self) -> Ints:
        side_chain = ~np.isin(self.heavy.name, [*BACKBONE, "OXT"])
        return np.bincount(self.heavy.residue[side_chain], minlength=len(self))

    @lazy
    def lacks_side_chain_atoms(self) -> Bools:
        expected = np.array([SIDE_CHAIN_ATOMS.get(letter, 0) for letter in self.letters.tolist()])
        return self.side_chain_atoms < expected

    @lazy
    def chains(self) -> tuple[Chain, ...]:
        """Every chain, whole."""
        chains = []
        for index, (name, span) in enumerate(zip(self.chain_names, runs(self.chain), strict=True)):
            rows = np.arange(span.start, span.stop)
            sequence = "".join(self.letters[rows].tolist())
            chains.append(Chain(index, name, rows, sequence, self.sequence_position[rows], self.ca[rows]))
        return tuple(chains)

    @lazy
    def selected_chains(self) -> tuple[Chain, ...]:
        """The selected part of every chain that has one."""
        parts = (chain.take(np.flatnonzero(self.selected[chain.residues])) for chain in self.chains)
        return tuple(part for part in parts if len(part))

    def find_chains(self, name: str) -> list[int]:
        """Indices of the chains that have this name or chain label or, failing that, this segment ID."""
        wanted = name.strip() or BLANK_CHAIN
        firsts = [(chain, self.keys[chain.residues[0]]) for chain in self.chains]
        found = [chain.index for chain, key in firsts if wanted in (chain.name, key.chain or BLANK_CHAIN)]
        found = found or [chain.index for chain, key in firsts if wanted == key.segment]
        if not found:
            raise MeloError(
                f"{self.name} has no protein chain {wanted!r}; its chains are {', '.join(self.chain_names)}."
            )
        return found

    def select_chains(self, names: Iterable[str]) -> Protein:
        """The same protein with only these chains selected; the others stay as context."""
        chosen = [index for name in names for index in self.find_chains(name)]
        if not chosen:
            raise MeloError(f"No chain of {self.name} was named; its chains are {', '.join(self.chain_names)}.")
        named = tuple(dict.fromkeys(chosen))
        return replace(self, selected=np.isin(self.chain, chosen), named_chains=named, assemblies=())


def _residues(atoms: AtomTable, heavy: HeavyAtoms, grouping: Grouping) -> Residues:
    names = atoms.residue_name[grouping.ca_rows]
    letters = list(map(parent_letter, names.tolist()))
    for residue in _homoserines(names, heavy):
        letters[residue] = "X"
    before_ter = np.diff(np.cumsum(atoms.after_ter)[grouping.ca_rows], append=-1) != 0
    has_oxt = np.bincount(heavy.residue[heavy.name == "OXT"], minlength=len(names)) > 0
    label, model = atoms.chain[grouping.ca_rows], atoms.model[grouping.ca_rows]
    return Residues(grouping.keys, letters, heavy.backbone(len(letters)), label, model, has_oxt, before_ter)


def _homoserines(names: Strings, heavy: HeavyAtoms) -> list[int]:
    """HSE is histidine to CHARMM and homoserine to the wwPDB. Its atoms tell; failing them, a HIS elsewhere does."""
    if not np.any(is_hse := names == "HSE"):
        return []
    has_ring, has_own = (
        np.bincount(heavy.residue[np.isin(heavy.name, atoms)], minlength=len(names)) > 0
        for atoms in (IMIDAZOLE_ATOMS, HOMOSERINE_ATOMS)
    )
    return np.flatnonzero(is_hse & ~has_ring & (has_own | np.any(names == "HIS"))).tolist()


def _unique_labels(keys: tuple[ResidueKey, ...], chain: Ints, names: tuple[str, ...]) -> list[str]:
    """Author numbering; where it restarts within a chain, the second A:5 is A:5#2."""
    labels = [f"{names[index]}:{key.number}{key.insertion}" for key, index in zip(keys, chain.tolist(), strict=True)]
    if len(set(labels)) == len(labels):
        return labels
    return [f"{label}#{before + 1}" if before else label for label, before in zip(labels, repeats(labels), strict=True)]


def _sequence_positions(number: Ints, chain: Ints, backbone: Floats) -> Ints:
    bonded = np.concatenate([[False], are_bonded(backbone[:-1], backbone[1:])])
    return np.concatenate([sequence_positions(number[rows], backbone[rows, 1], bonded[rows]) for rows in runs(chain)])
