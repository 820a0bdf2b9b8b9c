"""The look of the validation figures, and where the page finds them."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

FOLDER = "images/validation"  # from the page
# Okabe and Ito's colours, which stay apart for colour-blind readers.
BLUE, RED, GREEN, GREY = "#0072B2", "#D55E00", "#009E73", "#666666"


def new_figure(count: int, width: float) -> tuple[Figure, list[Axes]]:
    """A row of `count` panels, `width` inches in all."""
    figure = Figure(figsize=(width, 3.3), layout="constrained")
    panels = list(figure.subplots(1, count, squeeze=False)[0])
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def embed(figure: Figure, figures: Path, name: str, description: str) -> str:
    """Save the figure, and return the Markdown that shows it."""
    figures.mkdir(parents=True, exist_ok=True)
    figure.savefig(figures / f"{name}.png", dpi=90)
    return f"![{description}]({FOLDER}/{name}.png)"
