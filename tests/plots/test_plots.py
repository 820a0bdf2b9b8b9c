"""What the drawings of a comparison show, read back from their items and from the printed pixels."""

import copy
import io
import math
import subprocess
import sys
import threading
from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from matplotlib.image import imread
from scipy.spatial.distance import cdist

import melo_core
from melo_core import palette
from melo_core.model.result import MapStyle, Scales
from melo_core.plots import sequence
from melo_core.plots.drawing import Image, Letters, Path, Text
from melo_core.plots.figures import FIGURES, as_figure, comparison_drawing, comparison_figure
from melo_core.plots.shift_map import ShiftMap
from melo_core.plots.style import own_style
from tests import models
from tests.models import adk, clean, compared
from tests.reference import shared, table

HOSTILE_SETTINGS = {
    "image.origin": "lower",
    "font.size": 30,
    "font.family": "serif",
    "text.usetex": True,
    "text.color": "green",
    "savefig.bbox": "tight",
    "savefig.facecolor": "black",
    "savefig.transparent": True,
    "figure.constrained_layout.use": True,
    "patch.antialiased": False,
    "path.sketch": (1, 100, 2),
    "axes.grid": True,
}


def items(drawing, kind):
    return [item for item in drawing.items if isinstance(item, kind)]


def texts(drawing):
    return [item.text for item in items(drawing, Text)]


def printed(figure, dpi=100):
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=dpi)
    stream.seek(0)
    return np.round(255 * imread(stream)[..., :3])


def change_of_distance(result):
    in_a, in_b = cdist(result.ca_a, result.ca_a), cdist(result.ca_b, result.ca_b)
    return (in_b - in_a) / np.maximum(np.maximum(in_a, in_b), 1e-9)


def with_part_moved(atoms, first, last, **motion):
    return models.edited(atoms, models.within(atoms, first, last), xyz=models.moved(atoms, **motion).xyz)


@pytest.mark.parametrize(
    "name", ["shift_map", *(pytest.param(name, marks=pytest.mark.slow) for name in FIGURES if name != "shift_map")]
)
def test_the_users_settings_change_no_pixel_and_stay_theirs(name):
    result = compared(models.part(adk(), 1, 80), models.part(adk("closed"), 1, 80))
    expected = printed(comparison_figure(result, name), dpi=40)
    with matplotlib.rc_context(HOSTILE_SETTINGS):
        before = dict(matplotlib.rcParams.copy())
        assert np.array_equal(printed(comparison_figure(result, name), dpi=40), expected)
        assert dict(matplotlib.rcParams.copy()) == before


def test_two_threads_that_draw_leave_the_users_settings():
    inside, left = threading.Event(), threading.Event()

    def draw():
        with own_style():
            inside.set()
            left.wait(5)

    with matplotlib.rc_context({"font.size": 30}):
        other = threading.Thread(target=draw)
        with own_style():
            other.start()
            inside.wait(0.05)
        left.set()
        other.join()
        assert matplotlib.rcParams["font.size"] == 30


@pytest.mark.parametrize("signed", [False, True])
def test_the_printed_map_has_each_cell_under_its_numbers(signed):
    result = clean()
    drawing = comparison_drawing(result, "shift_map", Scales(MapStyle(signed, 0.4)))
    pixels, change = printed(as_figure(drawing), dpi=200), change_of_distance(result)
    rows, columns = np.random.default_rng(1).integers(2, result.pairs - 2, (2, 300))
    found = pixels[(2 * drawing.rows.pixel(rows)).astype(int), (2 * drawing.columns.pixel(columns)).astype(int)]
    values = change[rows, columns]
    scale = (values + 0.4, 0.8, palette.SIGNED) if signed else (abs(values), 0.4, palette.MAP_CHANGE)
    assert np.abs(found - palette.channels(palette.change_colors(*scale))).max() <= 3
    numbers = [text for text in items(drawing, Text) if text.align == "right" and text.x < drawing.frame.left]
    assert len(numbers) >= 3
    assert all(result.labels_a[round(drawing.rows.pair(text.y))].endswith(f":{text.text}") for text in numbers)


def test_the_map_computes_no_more_cells_than_pixels_and_all_when_zoomed_in():
    small = ShiftMap(clean(), MapStyle(maximum=0.5), (180, 180))
    assert len(items(small, Image)[0].pixels) <= small.frame.bottom - small.frame.top < clean().pairs / 1.5
    zoomed = ShiftMap(clean(), MapStyle(maximum=0.5), (180, 180), window=((99.5, 119.5), (9.5, 29.5)))
    frame = zoomed.frame
    cells = {zoomed.cell_at(x, y) for x in range(int(frame.left), int(frame.right)) for y in (frame.top, frame.bottom)}
    assert cells == {(row, column) for row in (100, 119) for column in range(10, 30)}


@pytest.mark.parametrize("number", range(100, 104))
def test_one_moved_residue_stays_on_a_map_with_few_pixels(number):
    result = compared(adk(), with_part_moved(adk(), number, number, shift=(0, 0, 1.0)))
    drawing = ShiftMap(result, MapStyle(maximum=0.02), (110, 110))
    assert drawing.frame.bottom - drawing.frame.top < result.pairs / 4
    darkest = items(drawing, Image)[0].pixels.sum(axis=(1, 2), dtype=int).argmin()
    assert drawing.cell_at(0, drawing.frame.top + darkest + 0.5)[0] == number - 1


def test_the_maps_scale_shows_a_small_turn_and_keeps_noise_pale():
    def darkest(atoms):
        return np.percentile(items(comparison_drawing(compared(adk(), atoms), "shift_map"), Image)[0].pixels[..., 1], 1)

    noisy = replace(adk(), xyz=adk().xyz + np.random.default_rng(2).normal(0, 0.15, adk().xyz.shape))
    assert darkest(noisy) > 200
    assert darkest(with_part_moved(adk(), 118, 160, turn=(0, 0, 14))) < 60


def test_the_displacement_plot_has_each_residues_height():
    result = compared(adk(), with_part_moved(adk(), 120, 160, shift=(6, 0, 0)))
    drawing = comparison_drawing(result, "displacement")
    level = {text.text: text.y for text in items(drawing, Text) if text.align == "right"}
    (bars,) = (
        path for path in items(drawing, Path) if path.fill == palette.css(palette.RIGID[0]) and len(path.points) > 5
    )
    x, y = np.transpose(bars.points)
    assert y[1:-1] == pytest.approx(level["6"], abs=0.1)
    assert [drawing.axis.pair(edge) for edge in (x[0], x[-1])] == pytest.approx([118.5, 159.5])


def test_each_class_of_secondary_structure_has_a_shape_and_a_name_of_its_own():
    result, shapes = copy.copy(clean()), set()
    (line,) = sequence.wrap(sequence.alignment_columns(result), 300)
    for letter in "HGIPEBT-":
        vars(result)["secondary"] = (np.full(len(result.a), letter), np.full(len(result.b), letter))
        drawing = sequence.SequencePlot(result, [line], 0.3, 3000)
        shapes.add(np.round(items(drawing, Path)[-1].points, 1).tobytes())
    assert len(shapes) == 8
    assert {"α-helix", "3₁₀-helix", "π-helix", "κ-helix (PPII)", "β-strand", "β-bridge", "turn"} <= set(texts(drawing))


def test_the_sequence_plot_spells_both_sequences_and_marks_a_mutation():
    mutant = models.edited(adk("closed"), adk("closed").number == 90, residue_name="TRP")
    result = compared(adk(), models.only(mutant, "N", "CA", "C", "O"))
    rows = items(comparison_drawing(result, "vss_plot"), Letters)
    first, second = ([letter for row in rows[side::2] for letter in row.letters] for side in (0, 1))
    assert (first, second) == (result.a.letters.tolist(), result.b.letters.tolist())
    inks = [color for row in rows[1::2] for color in row.colors]
    assert [column for column, ink in enumerate(inks) if ink != inks[0]] == [89]


def test_the_motion_is_drawn_along_its_axis_with_the_true_angle():
    result = compared(adk(), with_part_moved(adk(), 118, 160, turn=(0, 0, 40)))
    drawing = comparison_drawing(result, "motion")
    assert "A:118-160 40°" in texts(drawing)
    pivot = drawing.project(np.zeros(3))
    arrow = max((path for path in items(drawing, Path) if path.width == 2.2), key=lambda path: len(path.points))
    head = [path for path in items(drawing, Path) if path.fill == drawing.theme.text][-1]
    start, tip = (complex(*(point - pivot)) for point in (arrow.points[0], head.points[0]))
    before, after = (complex(*(drawing.project(ca[140]) - pivot)) for ca in (result.ca_a, result.ca_b))
    assert np.angle(tip / start) == pytest.approx(np.angle(after / before), abs=0.02)
    assert abs(np.angle(tip / start)) == pytest.approx(math.radians(40), abs=0.02)


def test_a_slide_gets_its_length_and_a_mirror_image_no_motion():
    slid = comparison_drawing(compared(adk(), with_part_moved(adk(), 120, 160, shift=(6, 0, 0))), "motion")
    mirrored = comparison_drawing(compared(adk(), replace(adk(), xyz=adk().xyz * (-1, 1, 1))), "motion")
    assert "A:120-160 6.0 Å" in texts(slid)
    assert "mirror image" in " ".join(texts(mirrored))
    assert not any("°" in text for text in texts(slid) + texts(mirrored))


def test_the_motion_bridges_no_gap():
    gapped = models.without(adk(), (120, 160))
    drawing = comparison_drawing(compared(gapped, gapped), "motion")
    longest = max(np.ptp(path.points, axis=0).max() for path in items(drawing, Path) if path.fill)
    assert longest < 6 * drawing.scale


@pytest.mark.slow
def test_names_stay_text_and_on_the_page():
    name = r"$\bad{$ <b> " + "long name " * 12
    result = compared(*(models.built(models.part(adk(state), 1, 80), name) for state in ("open", "closed")))
    for draw in result.figures().values():
        figure = draw()
        figure.draw_without_rendering()
        written = figure.axes[0].texts
        assert any(text.get_text().count("$") for text in written)
        boxes = np.array([text.get_window_extent().extents for text in written])
        assert (boxes[:, :2] >= -1).all() and (boxes[:, 2:] <= figure.bbox.max + 1).all()


@pytest.mark.slow
def test_a_loaded_result_draws_the_same():
    loaded = melo_core.Comparison.from_dict(clean().to_dict())
    for name in FIGURES:
        assert texts(comparison_drawing(loaded, name)) == texts(comparison_drawing(clean(), name))


@pytest.mark.parametrize("edit", [lambda atoms: models.only(atoms, "CA"), lambda atoms: models.part(atoms, 1, 8)])
def test_traces_and_peptides_have_all_figures(edit):
    result = compared(edit(adk()), edit(adk("closed")))
    for name in FIGURES:
        drawing = comparison_drawing(result, name)
        points = np.concatenate([path.points for path in items(drawing, Path)])
        assert (points >= 0).all() and (points <= (drawing.width, drawing.height)).all()


@pytest.mark.slow
@pytest.mark.parametrize("case", ["circular", "scfv", "fv_merged", "pocket", "dimer_apart", "mirror"])
def test_every_pair_is_in_the_sequence_plot_once_however_the_chains_pair(case):
    row = next(row for row in table("cases/cases.tsv") if case in row.values())
    result = melo_core.compare(*(melo_core.read(shared("cases") / case / row[side]) for side in "ab"))
    drawings = {name: comparison_drawing(result, name) for name in FIGURES}
    pairs = np.concatenate([line.pairs for line in drawings["vss_plot"].lines])
    assert pairs[pairs >= 0].tolist() == list(range(result.pairs))


@pytest.mark.slow
def test_the_drawings_need_no_matplotlib():
    modules = ", ".join(f"melo_core.plots.{name}" for name in ("shift_map", "sequence", "displacement"))
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; assert 'matplotlib' not in sys.modules"], check=True)
