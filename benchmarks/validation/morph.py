"""The morph's bonds and clashes, beside straight-line interpolation and ChimeraX's morph."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from melo_core import compare
from melo_core.base.arrays import Floats, Ints
from melo_core.base.geometry import distances
from melo_core.export.structures import write_morph
from melo_core.morph import Morph

from .. import markdown
from ..shared import protein
from .chimerax_run import PROGRAM, in_chimerax

FRAMES = 30
CLASH = 2.2  # Å between heavy atoms; shorter than any hydrogen bond
NEIGHBOURS = 2.7  # Å; atoms this close at both ends are one or two bonds apart
PAIRS = {
    "Adenylate kinase": ("4ake", "1ake", "A"),
    "Maltose-binding protein": ("1omp", "1anf", None),
    "Lactoferrin": ("1lfh", "1lfg", None),
    "Calmodulin": ("1cfd", "1cll", None),
    "RfaH (fold switch)": ("2oug", "6c6s", None),
    "AP2": ("2vgl", "2xa7", None),
}


def _measures(xyz: Floats, bonds: Ints) -> str:
    """How far a bond leaves the range between its two end lengths, and the clashes of the worst frame."""
    lengths = distances(xyz[:, bonds[:, 0]], xyz[:, bonds[:, 1]])
    error = np.abs(lengths - np.clip(lengths, *np.sort(lengths[[0, -1]], axis=0))).max()
    start, end = (cKDTree(frame) for frame in xyz[[0, -1]])
    excused = start.query_pairs(NEIGHBOURS) & end.query_pairs(NEIGHBOURS) | start.query_pairs(CLASH)
    excused |= end.query_pairs(CLASH)
    clashes = max(len(cKDTree(frame).query_pairs(CLASH) - excused) for frame in xyz)
    return f"{error:.2f} Å ({clashes:,})"


def _by_chimerax(morphs: list[Morph]) -> list[tuple[Floats, Ints]]:
    """ChimeraX's frames between the same two ends, and the bonds among the atoms that it keeps."""
    with tempfile.TemporaryDirectory() as folder:
        jobs = [[str(Path(folder) / f"{number}{end}.pdb") for end in "ab"] for number in range(len(morphs))]
        for morph, paths in zip(morphs, jobs, strict=True):
            for path, frame in zip(paths, morph.xyz[[0, -1]], strict=True):
                write_morph(replace(morph, key_frames=np.stack([frame, frame]), frame_count=1), path)
        answers = in_chimerax("morph", jobs)
    found = []
    for morph, answer in zip(morphs, answers, strict=True):
        position, atoms = {name: index for index, name in enumerate(answer["atoms"])}, morph.atoms
        names = map("{}:{}{} {}".format, atoms.chain, atoms.number, atoms.insertion, atoms.name)
        bonds = np.array([position.get(name, -1) for name in names])[morph.bonds]
        found.append((np.array(answer["frames"]), bonds[(bonds >= 0).all(axis=1)]))
    return found


def section(figures: Path) -> str:
    morphs = [compare(protein(a, chains), protein(b, chains)).morph(FRAMES) for a, b, chains in PAIRS.values()]
    methods = {"MELO": [(morph.xyz, morph.bonds) for morph in morphs]}
    methods |= {"ChimeraX": _by_chimerax(morphs)} if PROGRAM else {}
    methods["Straight line"] = [(np.linspace(morph.xyz[0], morph.xyz[-1], FRAMES), morph.bonds) for morph in morphs]
    rows = [[name, *(_measures(*found[k]) for found in methods.values())] for k, name in enumerate(PAIRS)]
    chimerax = (
        "ChimeraX's `morph` ran with its defaults."
        if PROGRAM
        else "ChimeraX is left out, since CHIMERAX does not name the program."
    )
    return f"""## Morph

Does the molecule stay whole on its way? Each cell has the most that any covalent bond is stretched or squeezed in
{FRAMES} frames and, in brackets, the number of clashes (heavy atoms under {CLASH} Å apart) in the worst frame.
{chimerax}

{markdown.table(["Protein", *methods], rows)}

Where a chain refolds or parts trade places, they pass through each other with every method. A morph is an
illustration, not a pathway."""
