"""What the web page shows of a contrast: the values that templates/contrast.html lays out."""

from typing import Any

from ..model.comparison import Comparison
from ..model.contrast import Contrast, Difference, Share
from ..model.result import Scales
from ..parts import finding_colors
from ..plots.contrast import ProfilePlot, distribution
from ..plots.figures import comparison_figure
from . import pictures
from .scene import Scene
from .sections import Item, listing

PROFILE_HEIGHT = 320  # pixels


def contrast_sections(result: Contrast, pair: Comparison, scene: Scene, scales: Scales) -> dict[str, Any]:
    """Each row that can be clicked is added to `scene`."""
    colors, (first, second) = finding_colors(pair), result.names

    def finding(numbered: tuple[int, Difference]) -> Item:
        number, own = numbered
        plot = pictures.plot_of("distribution", distribution(result, number), [])
        return Item(own.text, scene.add_pairs(own.indices, own.text), plot, colors.get(own))

    def share(row: Share) -> Item:
        text = f"{row.residue} and {row.what}: {row.first:.0%} of {first}, {row.second:.0%} of {second}"
        return Item(text, scene.add_pairs(result.pairs_of(row), text), row)

    profiles = {name: ProfilePlot(result, pair, (width, PROFILE_HEIGHT)) for name, width in pictures.WIDTHS.items()}
    return {
        "result": pair,
        "findings": listing(list(enumerate(pair.findings, start=1)), finding, "findings.csv"),
        "contacts": listing([row for row in result.contacts if row.differs], share, "contacts.csv"),
        "side_chains": listing([row for row in result.side_chains if row.differs], share, "side_chains.csv"),
        "motion": pictures.figure_address(comparison_figure(pair, "motion")),
        "maps": pictures.map_plots(pair, scales.map_style),
        "profile": [
            pictures.plot_of(name, each, [(each.frame, [*range(pair.pairs)])]) for name, each in profiles.items()
        ],
    }
