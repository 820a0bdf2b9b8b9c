"""The figures of a series."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from melo_core.plots.series import SeriesPlot
from melo_core.plots.style import OwnFigure
from tests.analysis.test_states import mixed

pytestmark = pytest.mark.slow


def renamed(series, name):
    frames = tuple(replace(frame, name=f"{number}{name}") for number, frame in enumerate(series.frames))
    return replace(series, reference=name, frames=frames)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("is_trajectory", [False, True])
def test_nothing_is_clipped_and_names_stay_text(is_trajectory):
    series = replace(renamed(mixed(), "$^$" + "_LONG" * 12), is_trajectory=is_trajectory)
    small = OwnFigure(figsize=(3.2, 3))
    SeriesPlot(small, series)
    for figure in (small, *series.plot().values()):
        FigureCanvasAgg(figure).draw()
        drawn = figure.get_tightbbox()
        assert min(drawn.min) >= 0
        assert np.all(drawn.max <= figure.get_size_inches())


def test_each_frame_has_its_points():
    (_, components), (_, turns), *_ = SeriesPlot(OwnFigure(figsize=(4, 3.8)), mixed()).points()
    assert components.tolist() == [list(frame.components[:2]) for frame in mixed().frames]
    assert turns.tolist() == [[number + 1, frame.turns[0]] for number, frame in enumerate(mixed().frames)]
