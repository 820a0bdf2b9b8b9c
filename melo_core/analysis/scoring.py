"""MELO's scores on one pairing, for one pair of structures or for many frames."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .. import scores
from ..base import geometry
from ..base.arrays import Floats, Ints
from ..base.lazy import lazy
from ..dssp import DsspLayout, DsspTable, describe
from ..pairing import Context, Pairing
from ..structure import Protein
from ..structure.overlap import set_apart

DsspInput = tuple[Protein, Ints, Ints, tuple[int, ...]]  # the arguments of `describe`


def dssp_inputs(a: Protein, b: Protein, pairing: Pairing, context: Context) -> tuple[DsspInput, DsspInput]:
    """What DSSP sees of each structure."""
    # Whole chains get areas, so that a structure is described once, whatever it is paired with.
    in_a = np.concatenate([chain.residues for chain in pairing.chains_a])
    in_b = np.concatenate([chain.residues for chain in pairing.chains_b])
    only_a, only_b = context.left_out
    return (set_apart(a), context.a, in_a, only_a), (set_apart(b), context.b, in_b, only_b)


class PairScores:
    """The scores that follow from the paired Cα positions and the local changes, which a subclass provides."""

    ca_a: Floats
    ca_b: Floats
    local: scores.LocalChange

    @lazy
    def melo(self) -> float:
        return max(self.sps, self.vss or 0.0)

    @lazy
    def quadrant(self) -> str | None:
        return None if self.vss is None else scores.quadrant(self.vss, self.sps)

    @lazy
    def sps(self) -> float:
        return scores.rescale_score(self.residue_sps.mean())

    @lazy
    def vss(self) -> float | None:
        return vss_of(self.local.vss_term)

    @lazy
    def vss_unwrapped(self) -> float | None:
        return vss_of(self.local.unwrapped_term)

    @lazy
    def residue_sps(self) -> Floats:
        return scores.residue_sps(self.ca_a, self.ca_b)

    @lazy
    def rmsd(self) -> float:
        return geometry.rmsd(self.ca_a, self.ca_b)


def vss_of(terms: Floats) -> float | None:
    """None if no pair has a full backbone on both sides."""
    known = terms[~np.isnan(terms)]
    return scores.rescale_score(known.sum() / len(known)) if len(known) else None


@dataclass(eq=False)
class ShiftScores(PairScores):
    """Those that need no more than the Cα positions."""

    ca_a: Floats
    ca_b: Floats


@dataclass(eq=False)
class FrameScores(ShiftScores):
    local: scores.LocalChange


@dataclass(frozen=True, eq=False)
class FrameScorer:
    """All that scoring on one pairing needs but a frame's coordinates. It is small enough to send to a worker."""

    layout: DsspLayout
    backbone_atoms: Ints  # (residues, 4) heavy atoms; -1 for a missing one
    separation: Floats | None  # (heavy atoms, 3) shifts that part overlapping chains for DSSP
    index_a: Ints
    index_b: Ints
    table_b: DsspTable
    ca_b: Floats

    @classmethod
    def of(cls, a: Protein, b: Protein, pairing: Pairing, context: Context) -> FrameScorer:
        """For frames with the atoms of `a`."""
        input_a, input_b = dssp_inputs(a, b, pairing, context)
        parted = input_a[0]
        return cls(
            DsspLayout.of(*input_a),
            a.heavy.backbone_index(len(a)),
            None if parted is a else parted.heavy.xyz - a.heavy.xyz,
            pairing.index_a,
            pairing.index_b,
            describe(*input_b),
            b.ca[pairing.index_b],
        )

    def shifts(self, ca: Floats) -> tuple[list[float], list[float], Floats]:
        """From (frames, residues, 3) Cα positions: each frame's SPS and RMSD, and its SPS for each pair."""
        scored = [ShiftScores(each, self.ca_b) for each in ca[:, self.index_a]]
        by_pair = np.array([each.residue_sps for each in scored])
        return [each.sps for each in scored], [each.rmsd for each in scored], by_pair

    def score(self, xyz: Floats, quick: bool) -> list[FrameScores]:
        """From (frames, heavy atoms, 3) positions. One DSSP table holds all frames, which is quicker than one each."""
        count, residues = len(xyz), len(self.backbone_atoms)
        parted = xyz if self.separation is None else xyz + self.separation
        areas = np.array([self.layout.areas(frame, quick=quick) for frame in parted])
        # The layout passes over residues with a missing atom.
        table = self.layout.table(parted.take(self.backbone_atoms, axis=1), areas)
        index_a = (self.index_a + residues * np.arange(count)[:, None]).ravel()
        local = scores.local_change(table, self.table_b, index_a, np.tile(self.index_b, count))
        by_frame = (values.reshape(count, -1) for values in (local.vss_term, local.unwrapped_term, local.c))
        changes = map(scores.LocalChange, *by_frame)
        traces = xyz.take(self.backbone_atoms[self.index_a, 1], axis=1)
        return [FrameScores(ca, self.ca_b, change) for ca, change in zip(traces, changes, strict=True)]
