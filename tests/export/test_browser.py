"""report.html in a real Chromium, judged by its text and by the pixels of the 3D view."""

import colorsys
import json
import math
from contextlib import ExitStack

import numpy as np
import pytest
from scipy.spatial import cKDTree

import melo_core
from benchmarks.simulated import run as simulated_run
from melo_core import palette
from melo_core.export import save_results
from melo_core.export.page import LIBRARY_ADDRESS, page_html, read_library
from melo_core.structure import Protein
from tests.batch.support import InProcess
from tests.batch.test_scan import write_archive
from tests.export import support
from tests.export.browser import PHONE, chromium, launched, library, opened, picture
from tests.export.support import ODD_NAMES, comparison
from tests.reference import protein

pytestmark = pytest.mark.slow

ORANGE, PURPLE = palette.RIGID[:2]  # of the lid, S1, and the NMP domain, S2
SOME = 75  # pixels; the smallest part that is looked for has several times as many


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """The page alone, as whoever it is sent to has it."""
    path = tmp_path_factory.mktemp("sent on") / "report #1.html"
    path.write_text(page_html(comparison()), encoding="utf-8")
    return path


@pytest.fixture
def show(browser, tmp_path):
    """Opens the page of a result or a file with 3Dmol.js. Afterwards, nothing may have gone wrong or been sent."""
    pages = []
    with ExitStack() as stack:

        def open_page(source, **options):
            if not hasattr(source, "as_uri"):
                (tmp_path / "page.html").write_text(page_html(source), encoding="utf-8")
                source = tmp_path / "page.html"
            pages.append(stack.enter_context(opened(browser, source, library().read_bytes(), **options)))
            pages[-1].wait_for_selector("#viewer canvas")
            return pages[-1]

        yield open_page
        assert [(page.errors, page.requests) for page in pages] == [([], [LIBRARY_ADDRESS])] * len(pages)


def where(page, color):
    """The (row, column) of each pixel of the 3D view that has this colour's hue, in any shading."""
    pixels = picture(page)
    pixels -= pixels.min(axis=2, keepdims=True)
    wanted = np.array(colorsys.hsv_to_rgb(colorsys.rgb_to_hsv(*palette.channels(color) / 255)[0], 1, 1))
    top = pixels.max(axis=2)
    return np.argwhere((top > 40) & (np.abs(pixels / np.maximum(top, 1)[..., None] - wanted).max(axis=2) < 0.08))


def point_of(plot, pair, row=None):
    """Where a pair, or a cell of the heatmap, is in the window."""
    plot.scroll_into_view_if_needed()
    return plot.evaluate(
        """(svg, [pair, row]) => {
          const [[left, top, right, bottom], pairs] = JSON.parse(svg.dataset.strips).find((s) => s[1].includes(pair));
          const share = (each) => (pairs.indexOf(each) + 0.5) / pairs.length;
          const down = row === null ? 0.5 : share(row);
          const point = new DOMPoint(left + share(pair) * (right - left), top + down * (bottom - top));
          const { x, y } = point.matrixTransform(svg.getScreenCTM());
          return [x, y];
        }""",
        [pair, row],
    )


def test_the_first_screen_has_the_headline_the_scores_and_both_structures(show, report):
    page, result = show(report), comparison()
    assert report.stat().st_size < 3e6 * result.pairs / 300
    assert page.inner_text("h1") == result.headline
    assert all(f"{value:.3f}" in page.inner_text(".scores") for value in (result.melo, result.vss, result.sps))
    assert all(finding.text in page.inner_text("main") for finding in result.findings)
    assert "TM-score" in page.inner_text("main")
    assert min(len(where(page, color)) for color in (ORANGE, PURPLE, palette.CORE)) > SOME
    drawn = picture(page).min(axis=2) < 250
    assert not (drawn[[0, -1]].any() or drawn[:, [0, -1]].any())
    page.uncheck("#ghost")
    assert (picture(page).min(axis=2) < 250).sum() < 0.9 * drawn.sum()


def test_each_colouring_has_its_own_picture_and_key(show, report):
    page, pictures = show(report), set()
    for name, title in {"sps": "SPS", "c": "c_i", "displacement": "(Å)", "lddt": "lDDT", "segments": "S2"}.items():
        page.select_option("#coloring", name)
        assert title in page.inner_text("#key")
        pictures.add(picture(page).tobytes())
    assert len(pictures) == 5


def test_a_cell_shows_its_two_segments_and_both_distances(show, report):
    page, result = show(report), comparison()
    page.mouse.click(*point_of(page.locator(".map .unsigned"), 149, row=9))
    distances = [f"{math.dist(ca[9], ca[149]):.1f} Å" for ca in (result.ca_a, result.ca_b)]
    assert f"Gly A:10 (core) and Gly A:150 (S1): {distances[0]} in open, {distances[1]} in closed" in page.inner_text(
        "#caption"
    )
    assert sorted(page.locator("#labels span").all_inner_texts()) == sorted(distances)
    assert len(where(page, ORANGE)) > SOME > len(where(page, PURPLE))
    page.check(".signs")
    assert page.locator(".map .signed .mark").is_visible()


def test_a_drag_shows_two_stretches(show, report):
    page = show(report)
    plot = page.locator(".map .unsigned")
    start, end = point_of(plot, 120, row=30), point_of(plot, 159, row=59)
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()
    assert page.inner_text("#caption") == "Thr A:31 to Thr A:60, and Val A:121 to Gln A:160"
    assert min(len(where(page, color)) for color in palette.HIGHLIGHTS) > SOME


def test_a_row_shows_its_segment_or_its_contact_until_it_is_clicked_again(show, report):
    page, result = show(report), comparison()
    first = picture(page)
    page.click(".segments tbody tr:nth-child(3)")
    assert len(where(page, PURPLE)) > SOME > len(where(page, ORANGE))
    assert page.inner_text("#labels") == f"{result.segments[2].rotation_deg:.0f}°"
    contact = result.contacts[0]
    page.click(".contacts tbody tr:first-child")
    assert page.inner_text("#caption") == contact.text
    assert {f"{contact.distance_a:.1f} Å", f"{contact.distance_b:.1f} Å", "Thr31", "Gly85"} == set(
        page.locator("#labels span").all_inner_texts()
    )
    assert len(where(page, palette.HIGHLIGHTS[1])) > SOME
    dash, label, view = (
        where(page, palette.MARK),
        page.locator("#labels .first").bounding_box(),
        page.locator("#viewer").bounding_box(),
    )
    middle = (dash.min(axis=0) + dash.max(axis=0)) / 2 * view["width"] / picture(page).shape[1]
    assert (
        math.dist(middle, (label["y"] + label["height"] - view["y"], label["x"] + label["width"] / 2 - view["x"])) < 15
    )
    page.click(".contacts tbody tr:first-child")
    assert np.array_equal(picture(page), first)


def test_a_residue_of_the_sequence_or_the_structure_is_shown_as_sticks(show, report):
    page = show(report)
    page.mouse.click(*point_of(page.locator(".wide:has(.letters)"), 87))
    assert page.inner_text("#caption").startswith(f"Arg A:88 (core): moves {comparison().displacement[87]:.1f} Å")
    assert len(where(page, palette.HIGHLIGHTS[1])) > SOME
    page.click("#clear")
    lid = where(page, ORANGE)
    inmost = lid[cKDTree(lid).query_ball_point(lid, 6, return_length=True).argmax()]
    row, column = inmost * page.locator("#viewer").bounding_box()["width"] / picture(page).shape[1]
    page.click("#viewer", position={"x": column, "y": row})
    assert "(S1)" in page.inner_text("#caption")


def test_the_morph_plays_and_ends_on_the_second_structure(show, report):
    page = show(report)
    places = []
    for time in ("0", "50", "100"):
        page.fill("#time", time)
        places.append(where(page, ORANGE).mean(axis=0))
    assert 0.4 < math.dist(*places[:2]) / math.dist(places[0], places[2]) < 0.65
    with_ghost = (picture(page).min(axis=2) < 250).sum()
    page.uncheck("#ghost")
    assert (picture(page).min(axis=2) < 250).sum() > 0.97 * with_ghost
    page.click("#play")
    page.wait_for_function("() => document.querySelector('#time').value < 80")
    page.click("#play")
    stopped = picture(page)
    page.wait_for_timeout(200)
    assert np.array_equal(picture(page), stopped)


def test_the_keyboard_reaches_the_view_the_rows_and_the_heatmap(show, report):
    page = show(report)
    first = picture(page)
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowLeft")
    assert not np.array_equal(picture(page), first)
    page.keyboard.press("Home")
    assert np.array_equal(picture(page), first)
    for key in ["Tab"] * 6 + ["Enter"]:
        page.keyboard.press(key)
    assert page.inner_text("#caption") == comparison().findings[0].text
    page.focus(".signs")
    for key in ("Tab", "ArrowDown", "ArrowDown", "Shift+ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text("#caption").startswith("Arg A:2 (core) and Ala A:11 (core)")
    page.keyboard.press("Escape")
    assert page.is_hidden("#caption")


def test_a_phone_needs_no_sideways_scrolling_and_keeps_the_view_in_sight(show, report):
    page = show(report, **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    row = page.locator(".contacts tbody tr").nth(2)
    row.tap()
    view = page.locator("#viewer").bounding_box()
    assert 0 <= view["y"] < view["y"] + view["height"] < row.bounding_box()["y"] < PHONE["viewport"]["height"]


def test_print_has_the_drawing_and_no_controls(show, report):
    page = show(report)
    page.emulate_media(media="print")
    assert all(map(page.is_visible, (".drawing", ".map .unsigned", ".contacts", "#methods")))
    assert not any(map(page.is_visible, ("#viewer", "#play", "#why", "#copy")))


def test_long_lists_unfold_and_the_methods_are_copied(show, report):
    page = show(report, permissions=["clipboard-read", "clipboard-write"])
    rows = page.locator(".contacts tbody tr:visible")
    assert rows.count() == 10
    page.click(".contacts + .more")
    assert rows.count() == len(comparison().contacts)
    page.click("#copy")
    page.wait_for_selector("#copy:has-text('Copied')")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith("open and closed were compared")
    assert "doi:10.1110/ps.0215902" in copied


@pytest.mark.parametrize(
    "served", [None, b"window.$3Dmol = {createViewer() { alert('altered') }}"], ids=["blocked", "altered"]
)
def test_without_the_true_library_the_drawing_stands_in_and_the_rest_works(browser, report, served):
    with opened(browser, report, served) as page:
        assert page.inner_text("#why").startswith("3Dmol.js could not be loaded")
        assert page.evaluate("document.querySelector('.drawing').naturalWidth") > 1000
        assert page.is_visible(".drawing")
        assert page.is_hidden("#play")
        page.mouse.click(*point_of(page.locator(".map .unsigned"), 149, row=9))
        assert "Gly A:150" in page.inner_text("#caption")
        assert all("integrity" in error or "Failed to load resource" in error for error in page.errors)


def test_without_javascript_everything_can_be_read(browser, report):
    with opened(browser, report, java_script_enabled=False) as page:
        assert "needs JavaScript" in page.inner_text("#why")
        assert all(map(page.is_visible, (".drawing", ".map .unsigned", ".wide:has(.letters)", "#methods")))
        assert page.locator(".contacts tbody tr:visible").count() == len(comparison().contacts)


def test_without_webgl_the_line_says_so(browser, report):
    plain = launched(browser.browser_type, "--disable-3d-apis")
    with plain, opened(plain, report, library().read_bytes()) as page:
        assert "needs WebGL" in page.inner_text("#why")
        assert page.is_visible(".drawing")
        assert page.errors == []


def test_an_embedded_library_needs_no_network(browser, tmp_path):
    copy = tmp_path / "3Dmol-min.js"  # as Windows might save it, and with text that would end a script element
    copy.write_bytes(library().read_bytes().replace(b"\n", b"\r\n") + b'\r\n;"</SCRIPT><!--<script>";')
    (tmp_path / "page.html").write_text(page_html(comparison(), library=read_library(copy)), encoding="utf-8")
    with opened(browser, tmp_path / "page.html") as page:
        assert len(where(page, ORANGE)) > SOME
        assert (page.errors, page.requests) == ([], [])


def test_names_stay_text(show):
    page = show(support.oddly_named())
    page.mouse.click(*point_of(page.locator(".map .unsigned"), 149, row=9))
    for selector in (".subject", "#names", "#caption", "#tip", "#methods", ".contacts thead"):
        assert all(name in page.text_content(selector) for name in ODD_NAMES), selector
    assert ODD_NAMES[0] in page.title()
    assert "<b>:117" in page.inner_text("h1")
    assert page.locator("img:not(.drawing), main b, h1 b").count() == 0


def test_a_trace_of_c_alpha_atoms_is_drawn_and_morphed(show):
    a, b = (
        Protein.from_atoms(each.atoms.take(each.atoms.name == "CA"), each.name)
        for each in (support.OPEN, support.CLOSED)
    )
    page = show(melo_core.compare(a, b))
    assert "needs full backbones" in page.inner_text(".scores")
    assert "No contact" not in page.inner_text("main")
    page.fill("#time", "50")
    assert len(where(page, ORANGE)) > SOME


def test_a_series_shows_its_states_and_their_representatives(show):
    page, series = show(support.series()), support.series()
    assert page.inner_text("h1") == series.headline
    assert "<b>it is empty</b>" in page.inner_text("main")
    assert ODD_NAMES[0] in page.inner_text("#names")
    page.click("tr[data-member='0'] >> nth=0")
    assert page.inner_text("#caption").startswith("open represents state 1")
    assert len(where(page, palette.CHANGE[-1])) < SOME
    page.select_option("#coloring", "rmsf")
    assert len(where(page, palette.CHANGE[-1])) > SOME
    page.click(".pair > summary")
    page.click(".pair .segments tbody tr:nth-child(2)")
    assert page.inner_text("#caption").startswith(f"S1 turns {series.comparisons[0].segments[1].rotation_deg:.0f}°")


def test_a_ranking_shows_each_model_on_the_target(show):
    page = show(support.ranking())
    assert page.locator("#names .name").all_inner_texts() == ["same", "open"]
    all_matched = len(where(page, palette.CORE))
    page.click("tr[data-scene='1']")
    assert page.locator("#names .name").all_inner_texts() == [ODD_NAMES[0], "open"]
    assert SOME < len(where(page, palette.CORE)) < all_matched


def test_tables_structures_figures_and_the_record_come_out_of_the_page_alone(show, tmp_path):
    save_results(comparison(), tmp_path / "saved")
    page = show((tmp_path / "saved" / "report.html").rename(tmp_path / "sent.html"))
    offered = page.locator("#downloads button").all_inner_texts()
    assert {path.name for path in (tmp_path / "saved").glob("*.csv")} < set(offered)
    for name in ("contacts.csv", "structure_a.pdb", "shift_map.svg", "result.json", "motion.png"):
        with page.expect_download() as download:
            page.click(f"#downloads button:text-is('{name}')")
        content = download.value.path().read_bytes()
        assert download.value.suggested_filename == name
        assert (
            content.startswith(b"\x89PNG")
            if name == "motion.png"
            else content == (tmp_path / "saved" / name).read_bytes()
        )


def test_a_page_without_downloads_names_no_file(report):
    assert ".csv" not in report.read_text(encoding="utf-8").partition("<main>")[2].partition("</main>")[0]


def test_the_slider_and_the_plots_choose_a_frame_and_a_phone_can_release_it(show):
    page = show(melo_core.compare_states([simulated_run(1, 6), simulated_run(2, 6, turn=40)]), **PHONE)
    page.fill("#member", "1")
    assert page.inner_text("#caption").startswith("run1 frame 2")
    still = len(where(page, palette.CHANGE[-1]))
    figure = page.locator(".points")
    figure.scroll_into_view_if_needed()
    _, x, y = [each for each in json.loads(figure.get_attribute("data-points")) if each[0] == 9][-1]
    box = figure.bounding_box()
    figure.tap(position={"x": x * box["width"], "y": y * box["height"]})
    assert page.inner_text("#caption").startswith("run2 frame 4")
    assert len(where(page, palette.CHANGE[-1])) > still + SOME / 3
    assert page.locator("aside").bounding_box()["y"] == 0
    page.tap("#clear")
    assert page.evaluate("getComputedStyle(document.querySelector('aside')).position") == "static"


@pytest.mark.parametrize("size", [(390, 720), (720, 390)], ids=["upright", "on its side"])
def test_a_tap_on_the_heatmap_stays_chosen_and_in_sight_beside_the_controls(show, report, size):
    page = show(report, **PHONE | {"viewport": {"width": size[0], "height": size[1]}})
    plot = page.locator(".map .unsigned")
    point_of(plot, 149, row=9)
    page.evaluate("scrollBy(0, document.querySelector('.map .unsigned').getBoundingClientRect().top - 60)")
    page.touchscreen.tap(*point_of(plot, 149, row=9))  # where the view is about to lie
    page.wait_for_timeout(400)
    assert page.inner_text("#caption").startswith("Gly A:10 (core) and Gly A:150 (S1)")
    for selector in (".unsigned .mark", "#play", "#clear", "#coloring"):
        box = page.locator(selector).bounding_box()
        middle = [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]
        owner = ".unsigned" if "mark" in selector else selector
        assert page.evaluate("([x, y, s]) => Boolean(document.elementFromPoint(x, y)?.closest(s))", [*middle, owner])


def test_a_residue_that_moved_far_is_joined_to_its_other_place_within_the_fold(show, report):
    page = show(report)
    whole = (picture(page).min(axis=2) < 250).sum()
    plot = page.locator(".wide[data-kind=curve]")
    page.mouse.click(*point_of(plot, 148))
    assert f"{comparison().displacement[148]:.1f} Å" in page.locator("#labels span").all_inner_texts()
    assert (picture(page).min(axis=2) < 250).sum() > 0.8 * whole
    assert plot.locator(".place").bounding_box()["height"] < 0.1 * plot.bounding_box()["height"]  # it is no peak


@pytest.mark.parametrize("is_in_first", [True, False])
def test_what_only_one_resolves_is_highlighted_itself(show, is_in_first):
    pair = [support.named(support.OPEN, "whole"), support.without(support.OPEN, range(140, 153))]
    page = show(melo_core.compare(*(pair if is_in_first else pair[::-1])))
    page.uncheck("#ghost")
    page.click("li:has-text('is resolved only in whole')")
    assert len(where(page, palette.HIGHLIGHTS[0])) > SOME


def test_ligands_have_colours_of_their_own_and_the_haem_stays_with_its_oxygen(show):
    page = show(melo_core.compare(protein("1mbn"), protein("1mbo")))
    page.uncheck("#ghost")
    assert min(len(where(page, color)) for color in palette.LIGANDS) > SOME / 3
    page.click("li:has-text('OXY') >> nth=0")
    assert len(where(page, palette.LIGANDS[1])) > SOME


def test_contacts_are_filtered_and_the_first_hold_lost_ones_and_the_focus_is_kept(show, report):
    page, contacts = show(report), comparison().contacts
    assert page.locator(".contacts .lost:visible").count() == page.locator(".contacts .gained:visible").count() == 5
    page.select_option(".filter", "salt bridge")
    assert page.locator(".contacts tbody tr:visible").count() == sum(each.kind == "salt bridge" for each in contacts)
    page.select_option(".filter", "")
    page.click(".contacts + .more")
    eleventh = page.locator(".contacts tbody button").nth(10)
    assert eleventh.evaluate("each => each === document.activeElement")
    page.keyboard.press("Enter")
    page.click("#clear")
    assert eleventh.evaluate("each => each === document.activeElement")


def test_a_request_that_hangs_is_told_on_the_first_screen(browser, report):
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.route(LIBRARY_ADDRESS, lambda route: None)
        page = context.new_page()
        page.goto(report.as_uri(), wait_until="domcontentloaded")
        assert page.wait_for_selector("#why:has-text('has not come')").bounding_box()["y"] < 500


def test_the_index_of_a_scan_is_searched_and_opens_a_change(show, tmp_path, monkeypatch):
    monkeypatch.setattr("melo_core.batch.scan.LocalWorkers", InProcess)
    melo_core.scan(write_archive(tmp_path / "archive"), tmp_path / "scan")
    page = show(tmp_path / "scan" / "index.html")
    page.wait_for_selector("#links a")
    assert page.inner_text("#title") == "=A <b>TITLE</b>"
    assert len(where(page, palette.CHANGE[-1])) > SOME / 3
    assert "https://www.uniprot.org/uniprotkb/P69441" in page.locator("#links a").evaluate_all(
        "all => all.map(a => a.href)"
    )
    page.click("#map", position={"x": 150, "y": 12})
    assert len(page.locator("#labels span").all_inner_texts()) == 2
    for selector, value, count in (
        ("#search", "p69441 TITLE", 1),
        ("#search", "kinesin", 0),
        ("#search", "", 1),
        ("#size", "30", 0),
        ("#size", "5", 1),
    ):
        page.fill(selector, value)
        assert page.locator("#rows tr").count() == count
    page.select_option("#differs", "ion")
    assert page.inner_text("#count") == "0 of 1"
