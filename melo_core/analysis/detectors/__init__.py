"""The detectors. Each makes findings of its own kind, as data, and `report.findings` words them."""

import numpy as np

from ...model.findings import Finding
from .judge import Judge
from .motions import find_mirror, find_motions
from .packing import find_packing
from .refolding import find_refolding


def backbone_findings(judge: Judge) -> list[Finding]:
    """The changes of the backbone, the most important first and a model's doubts last."""
    if mirror := find_mirror(judge):
        return [mirror]
    if judge.result.unrelated:
        return []
    refolded = list(find_refolding(judge))
    is_refolded = np.zeros(judge.result.pairs, dtype=bool)
    for finding in refolded:
        is_refolded[finding.indices] = True
    motions = [finding for finding in find_motions(judge) if is_refolded[finding.indices].mean() < 0.5]
    return sorted([*refolded, *motions, *find_packing(judge)], key=lambda found: (not found.confident, -found.weight))
