"""Runs in Biotite's environment: pairs of Cα traces as JSON in, their lDDT as JSON out."""

import json
import sys

import biotite.structure
import numpy as np


def lddt(model: list[list[float]], native: list[list[float]]) -> dict[str, object]:
    reference = biotite.structure.AtomArray(len(native))
    reference.coord, reference.res_id = np.array(native), np.arange(len(native))
    overall, by_residue = (biotite.structure.lddt(reference, np.array(model), level) for level in ("all", "residue"))
    return {"overall": float(overall), "by_residue": by_residue.tolist()}


if __name__ == "__main__":
    json.dump([lddt(*pair) for pair in json.load(sys.stdin)], sys.stdout)
