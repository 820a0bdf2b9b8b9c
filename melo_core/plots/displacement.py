"""How far each Cα moved, along the sequence, in the colours of the segments."""

import numpy as np

from .. import palette
from ..base.arrays import runs
from ..coloring import Coloring, maximum_for
from ..model.comparison import Comparison
from .axes import ResidueAxis, draw_grid, draw_structure_key
from .drawing import LIGHT, Box, Drawing, Path, Text, Theme, fitted

LEFT, RIGHT, BOTTOM, EDGE = 44, 10, 33, 4  # pixels
QUIET_SHARE = 0.5  # of the wide colour scale: the least height of the axis where nothing changed


class DisplacementPlot(Drawing):
    """Å with the cores, or the part held still, superposed. `titled` adds the lower title and the key."""

    def __init__(self, result: Comparison, size: tuple[float, float], theme: Theme = LIGHT, titled: bool = True):
        super().__init__(*size, theme)
        self.axis = ResidueAxis(result, (-0.5, result.pairs - 0.5), LEFT, self.width - RIGHT)
        bottom = self.height - (BOTTOM + 13 if titled else BOTTOM - 14)
        self.frame = frame = Box(LEFT, EDGE + self.axis.bars_thickness, self.width - RIGHT, bottom)
        values = result.displacement
        least = QUIET_SHARE * maximum_for(result, Coloring("displacement"))
        self.maximum = 1.05 * max(float(values.max()), least)

        draw_grid(self, frame, self.maximum)
        heights = frame.bottom - values / self.maximum * (frame.bottom - frame.top)
        fills = palette.segment_colors(result.segments)
        edges = np.linspace(frame.left, frame.right, result.pairs + 1)
        for run in runs(result.segment_of):
            x = edges[run.start : run.stop + 1].repeat(2)
            y = [frame.bottom, *heights[run].repeat(2), frame.bottom]
            self.add(Path(np.column_stack([x, y]), palette.css(fills[result.segment_of[run.start]])))
        self.axis.draw_dividers(self, frame.top, frame.bottom, theme.muted)
        self.line([(frame.left, frame.top), (frame.left, frame.bottom), (frame.right, frame.bottom)], theme.muted)
        self.axis.draw_numbers(self, frame.bottom)
        self.axis.draw_bars(self, frame.top)
        title = "Cα displacement (Å)" if titled else "Moved (Å)"
        self.add(Text(9, (frame.top + frame.bottom) / 2, title, theme.text, "center", turn=90))
        if titled:
            name_a, name_b = (fitted(protein.name, self.width / 4) for protein in (result.a, result.b))
            title = f"Residue of {name_a}, against {name_b}"
            self.add(Text((frame.left + frame.right) / 2, frame.bottom + 28, title, theme.text, "center"))
            draw_structure_key(self, frame.right - 50, frame.bottom + 21)
