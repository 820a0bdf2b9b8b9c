"""The verdict, refolding and local changes, on pairs that other groups labelled as changed or not."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from melo_core import Comparison
from melo_core.scores import THRESHOLD

from .. import markdown
from ..shared import changes_comparison, table
from .figures import BLUE, GREY, RED, embed, new_figure

CHANGES = {
    "Domain motions": ("domain", "domain_small"),
    "Cryptic pockets": ("pocket",),
    "Transporters": ("transporter",),
    "Fold switches": ("foldswitch",),
    "Other changes": ("signalling", "other"),
}
CONTROLS = {
    "Crystal controls": ("same_xray", "same_ncs"),
    "NMR controls": ("same_nmr",),
    "Rigid binding": ("same_rigid_binding",),
}
RULES: dict[str, Callable[[Comparison], bool]] = {
    "**MELO's verdict**": lambda result: result.changed,
    "RMSD from 1 Å": lambda result: result.rmsd >= 1,
    "RMSD from 2 Å": lambda result: result.rmsd >= 2,
    f"MELO-score from {THRESHOLD}": lambda result: result.melo >= THRESHOLD,
}
DFG_PAIR, DFG = ("5tcoA", "3gcpA"), ("A:168", "A:169", "A:170")  # p38, whose DFG motif flips


def labelled(*groups: tuple[str, ...]) -> list[Comparison]:
    """The pairs of changes/pairs.tsv that are of these kinds."""
    kinds = {kind for group in groups for kind in group}
    return [changes_comparison(row["a"], row["b"]) for row in table("changes/pairs.tsv") if row["kind"] in kinds]


def _refolds(result: Comparison) -> bool:
    return any(finding.kind == "refolding" for finding in result.findings)


def _switched_share(result: Comparison) -> float:
    """The share of the pairs that changes between helix, strand and loop."""
    before, after = (np.isin(ss, list("HGI")) + 2 * np.isin(ss, list("EB")) for ss in (result.ss_a, result.ss_b))
    return float(np.mean(before != after))


def _name(result: Comparison) -> str:
    return "/".join(name.removesuffix("_bb").removesuffix("_ca") for name in (result.name_a, result.name_b))


def section(figures: Path) -> str:
    changes, controls, crystals = (
        labelled(*CHANGES.values()),
        labelled(*CONTROLS.values()),
        CONTROLS["Crystal controls"],
    )
    rows = []
    for name, kinds in (CHANGES | CONTROLS).items():
        results = labelled(kinds)
        rows.append([name, str(len(results)), *(str(sum(map(rule, results))) for rule in RULES.values())])
    for position, name, results in ((len(CHANGES), "All changes", changes), (len(rows) + 1, "All controls", controls)):
        counts = [sum(map(rule, results)) for rule in RULES.values()]
        cells = [name, str(len(results)), *(f"{count} ({count / len(results):.0%})" for count in counts)]
        rows.insert(position, [f"**{cell}**" for cell in cells])
    missed = [result for result in changes if not result.changed]
    alarms = [result for result in controls if result.changed]
    switched = [result for result in changes + controls if _switched_share(result) >= 0.25]
    kinase = changes_comparison(*DFG_PAIR)
    ranks = [k for k, each in enumerate(kinase.local_changes, 1) if set(DFG) & set(kinase.labels_a[each.indices])]
    dfg = f"is local change number {ranks[0]}" if ranks else "is **not** among the local changes"
    cut = sorted(result.rmsd for result in controls)[-len(alarms) - 1]
    by_model = sum(row["label_by"] == "model" for row in table("changes/pairs.tsv"))
    return f"""## The verdict

Does MELO say "changed" when something did, and keep quiet when nothing did? The table counts the pairs that each
rule calls changed. Controls are two crystals or two copies of one protein, two models of one NMR ensemble, or a
protein that binds its partner rigidly. Other groups labelled the pairs, apart from {by_model} that are model-labelled.
**The verdict's constants were chosen with these pairs in view**, so expect it to do somewhat worse on yours.

{markdown.table(["Kind of pair", "Pairs", *RULES], rows)}

{embed(_figure(changes, controls), figures, "verdict", "RMSD and MELO-score of each pair, with the verdict")}

- **RMSD with a tuned cut-off**, of {cut:.2f} Å, calls as many controls as the verdict does, and
{sum(result.rmsd > cut for result in changes)} of the changes. It cannot say what changed, or where.
- **Missed:** {", ".join(map(_name, missed)) or "none"}. Their RMSD is at most
{max((result.rmsd for result in missed), default=0):.1f} Å. The verdict reads the backbone, so a pocket that opens by
its side chains alone shows only under [contacts](#contacts).
- **Controls called changed:** {", ".join(map(_name, alarms)) or "none"}. Some controls have a loop that really moves.
- **Refolding** is reported for {sum(map(_refolds, switched))} of the {len(switched)} pairs in which a quarter of the
residues change between helix, strand and loop, and for {sum(map(_refolds, labelled(crystals))) or "none"} of the
crystal controls.
- **Local changes** are listed for {sum(bool(result.local_changes) for result in labelled(crystals))} of the crystal
controls. The flip of the DFG motif in the kinase p38 ({_name(kinase)}) {dfg}."""


def _figure(changes: list[Comparison], controls: list[Comparison]) -> Figure:
    figure, (axes,) = new_figure(1, 8.5)
    for results, name, colour in ((changes, "Change", RED), (controls, "Control", BLUE)):
        for verdict, words, fill in ((True, "called changed", colour), (False, "not called changed", "white")):
            points = np.array([(result.rmsd, result.melo) for result in results if result.changed == verdict])
            style = {"markeredgecolor": colour, "markerfacecolor": fill, "markersize": 5, "zorder": 3 - verdict / 2}
            axes.plot(*points.reshape(-1, 2).T, "o" if results is changes else "s", label=f"{name}, {words}", **style)
    axes.axhline(THRESHOLD, linestyle=":", color=GREY, linewidth=1)
    axes.axvline(1, linestyle=":", color=GREY, linewidth=1)
    axes.set(xscale="log", ylim=(0, 1), xlabel="RMSD (Å)", ylabel="MELO-score")
    axes.xaxis.set_major_formatter("{x:g}")
    figure.legend(frameon=False, loc="outside right center")
    return figure
