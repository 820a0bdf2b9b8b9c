"""Our DSSP values beside mkdssp's tables, measured as the test suite measures them."""

from pathlib import Path

import numpy as np

from tests.dssp.test_dssp import agreement, mkdssp_table
from tests.reference import shared

from .. import markdown

SHARES = {"partners": "Bond partners", "energies": "Bond energies", "angles": "Angles", "tco": "TCO"}
SHARES |= {"letters": "Secondary structure"}


def section(figures: Path) -> str:
    entries = sorted(path.name.split(".")[0] for path in shared("reference/dssp").iterdir())
    sizes = {entry: len(mkdssp_table(entry)["labels"]) for entry in entries}
    found = {entry: agreement(entry) for entry in entries}
    total = {
        kind: np.average([found[entry][kind] for entry in entries], weights=list(sizes.values()))
        for kind in [*SHARES, "area_error"]
    }

    def row(name: str, size: int, values: dict[str, float]) -> list[str]:
        return [name, f"{size:,}", *(f"{values[kind]:.2%}" for kind in SHARES), f"{values['area_error']:.2f}"]

    rows = [*(row(entry, sizes[entry], found[entry]) for entry in entries), row("All", sum(sizes.values()), total)]
    return f"""## DSSP values

The share of our values that equal those of mkdssp 4.2.2, to the digits that it prints. The angles are KAPPA,
ALPHA, PHI and PSI. Accessible area (ACC) is sampled on other points than DSSP's, so it is close rather than equal:
the mean difference is {total["area_error"]:.1f} Å² a residue.

{markdown.table(["Entry", "Residues", *SHARES.values(), "ACC, mean difference (Å²)"], rows)}"""
