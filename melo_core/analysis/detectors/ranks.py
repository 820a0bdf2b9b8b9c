"""The order of the findings."""

from collections.abc import Sequence

from ...model.findings import CHANGE_KINDS, Finding
from .peptides import Flip

FIRST_FINDINGS, LEADING_SHIFTS = 5, 2  # that a console shows; and the shifts that always go before the ligands


def by_rank(findings: Sequence[Finding]) -> list[Finding]:
    """Changes, flips at a landmark or ligand, shifts, and other flips; within each, the weightiest first."""
    return sorted(findings, key=lambda finding: (not finding.confident, _rank(finding), -finding.weight))


def in_order(
    backbone: Sequence[Finding], unpaired: Sequence[Finding], others: Sequence[Finding]
) -> tuple[Finding, ...]:
    """`backbone` is by rank. `others` are ligands and order, which many small shifts must not bury."""
    changes = [finding for finding in backbone if finding.is_change]
    slighter = [finding for finding in backbone if finding.confident and not finding.is_change]
    count = max(FIRST_FINDINGS - len(changes) - len(unpaired) - len(others[:1]), LEADING_SHIFTS)
    leading = [finding for finding in slighter[:count] if not is_plain_flip(finding)]
    unsure = [finding for finding in backbone if not finding.confident]
    return (*changes, *unpaired, *leading, *others, *slighter[len(leading) :], *unsure)


def is_plain_flip(finding: Finding) -> bool:
    """Away from landmarks and ligands, a flip is often an error of modelling."""
    return isinstance(finding, Flip) and not (finding.name or finding.site)


def _rank(finding: Finding) -> int:
    if finding.kind in CHANGE_KINDS:
        return 0
    if isinstance(finding, Flip):
        return 3 if is_plain_flip(finding) else 1
    return 2
