"""Compares many structures, such as the frames of a trajectory, with one reference."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from .. import progress
from ..arrays import Floats, nullable
from ..errors import MeloError
from ..options import Options
from ..scores import is_wrap_artefact
from ..structure import Protein
from . import Comparison, compare
from .ranking import Candidate

SERIES_FORMAT = 1


@dataclass(frozen=True)
class Frame:
    """The scores of one structure, or the reason why there are none."""

    name: str
    melo: float | None = None
    vss: float | None = None
    sps: float | None = None
    vss_unwrapped: float | None = None
    rmsd: float | None = None
    quadrant: str | None = None
    error: str = ""

    @property
    def is_wrap_artefact(self) -> bool:
        return is_wrap_artefact(self.vss, self.vss_unwrapped)

    @property
    def remark(self) -> str:
        """The quadrant as it is shown."""
        return (self.quadrant or "-") + " (VSS high by ±180°)" * self.is_wrap_artefact


@dataclass(frozen=True, eq=False)
class Series:
    reference: str
    frames: tuple[Frame, ...]
    # Means over the frames for each residue of the reference; NaN where none paired it.
    mean_sps: Floats
    mean_c: Floats

    def to_dict(self) -> dict[str, Any]:
        means = {"mean_sps": nullable(self.mean_sps), "mean_c": nullable(self.mean_c)}
        frames = [asdict(frame) for frame in self.frames]
        return {"format": SERIES_FORMAT, "reference": self.reference, "frames": frames, **means}

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> "Series":
        means = (np.array(record[name], dtype=float) for name in ("mean_sps", "mean_c"))
        return cls(record["reference"], tuple(Frame(**frame) for frame in record["frames"]), *means)


def compare_series(
    structures: Sequence[Candidate],
    reference: Protein,
    options: Options,
    on_result: Callable[[int, Comparison], None] | None = None,
) -> Series:
    """Score each structure against `reference`. A bad one becomes a frame with its error."""
    frames = []
    sums, counts = np.zeros((2, 2, len(reference)))
    for number, (name, read) in enumerate(structures):
        progress.step(f"Comparing {name}", number / len(structures))
        try:
            protein = read()
            result = compare(protein, reference, **options.to_dict())
        except MeloError as error:
            frames.append(Frame(name, error=str(error)))
            continue
        if on_result:
            on_result(number, result)
        scores = (result.melo, result.vss, result.sps, result.vss_unwrapped, result.rmsd)
        frames.append(Frame(name, *scores, result.quadrant))
        # The reference among its own frames would only dilute the means.
        if protein.name != reference.name or len(structures) == 1:
            for part in (result, *result.copies):
                values = np.array([part.residue_sps, part.c])
                sums[:, part.pairing.index_b] += np.nan_to_num(values)
                counts[:, part.pairing.index_b] += ~np.isnan(values)
    if all(frame.error for frame in frames):
        raise MeloError(frames[0].error if frames else "There are no structures to compare; name at least one.")
    mean_sps, mean_c = np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)
    return Series(reference.name, tuple(frames), mean_sps, mean_c)
