"""Sites, links in the Log, new model numbers and the copies of sym, in real ChimeraX."""

import json
import re
import shutil
from urllib.parse import unquote

import pytest

import melo_core
from tests.batch.support import InProcess
from tests.batch.test_scan import write_archive
from tests.chimerax_bundle.support import unpacked
from tests.reference import shared

pytestmark = [pytest.mark.chimerax, pytest.mark.slow]

WATCH_LOG = """
from chimerax.core.logger import HtmlLog
class Reader(HtmlLog):
    excludes_other_logs = False
    def log(self, level, text, image_info, is_html):
        logged.append(text)
        return True
    def status(self, *details):
        return False
logged, reader = [], Reader()
session.logger.add_log(reader)
"""


def links(chimerax, *commands):
    """The commands of the links that these log."""
    chimerax(WATCH_LOG)
    chimerax.run(*commands)
    text = " ".join(chimerax("session.logger.remove_log(reader)\nlogged"))
    return [unquote(each) for each in re.findall(r'href="cxcmd:([^"]+)"', text)]


def test_all_compounds_at_a_site_are_shown(empty, tmp_path):
    shutil.unpack_archive(shared("stories/fragments.tar.xz"), tmp_path, filter="data")
    empty.open(*(tmp_path / f"{name}.pdb" for name in ("x0072", "x0107", "x0165", "x0831")))
    empty.run("melo states #1-4", "melo site 1")
    assert empty("[bool(atoms(f'#{k}:LIG').displays.any()) for k in range(1, 5)]") == [True, True, False, True]
    assert empty("[bool(s.residues.ribbon_displays.any()) for s in all_structures(session)]") == [
        True,
        False,
        False,
        False,
    ]


def test_a_link_shows_a_contact_at_the_location_that_was_measured(empty):
    empty.open(unpacked("4ake"), unpacked("1ake"))
    found = [each for each in links(empty, "melo #1/A to #2/A") if "highlight contact" in each]
    assert found[0] == "melo show 4ake_vs_1ake; melo highlight contact 1"
    locations = empty("atoms('#2').alt_locs.tolist()")
    for number, link in enumerate(found):
        empty.run(link)
        dashes = "[s for own in session.melo.controller.display._shapes.values() for s in own if s.kind == 'dashes']"
        (length,) = empty(f"[float(((s.start - s.end) ** 2).sum() ** 0.5) for s in {dashes}]")
        assert length == pytest.approx(empty(f"shown().comparison.contacts[{number}].distance_b"), abs=0.01)
    empty.run("melo highlight")
    assert empty("atoms('#2').alt_locs.tolist()") == locations


def test_a_save_makes_its_folder_and_links_to_the_page(chimerax, tmp_path):
    chimerax.run("melo #1 to #2")
    assert links(chimerax, f'melo save "{tmp_path}/new/folder"')[-1] == f'open "{tmp_path}/new/folder/report.html"'


def test_names_follow_a_new_model_number(chimerax):
    chimerax.run("melo #1 to #2", "rename #1 id #7")
    assert chimerax("[shown().result.name_a, shown().result.report().title]") == [
        "adk_open #7",
        "MELO: adk_open #7 against adk_closed #2",
    ]
    chimerax.run("melo highlight contact 1", "melo reset position true")


def test_copies_that_sym_makes_of_a_ghost_have_the_users_colours(empty):
    empty.open(*[unpacked("4hhb.cif.gz")] * 2)
    before = empty("atoms('#2').unique_residues.ribbon_colors.tolist()")
    empty.run("melo #1 to #2", "sym #2 assembly 1 copies true newModel true", "melo reset")
    assert empty("all_structures(session)[-1].id") != [2]
    assert empty("all_structures(session)[-1].residues.ribbon_colors.tolist()") == before


def test_melo_alone_opens_the_panel_which_offers_the_example(empty):
    empty.run("melo")
    empty("session.melo.tool.panel.example_button.click()")
    assert empty("shown().result.changed")


def test_the_line_in_a_scans_index_opens_the_change(empty, tmp_path, monkeypatch):
    monkeypatch.setattr("melo_core.batch.scan.LocalWorkers", InProcess)
    melo_core.scan(write_archive(tmp_path / "an archive"), tmp_path / "scan")
    text = (tmp_path / "scan" / "states_1.js").read_text()
    (open_a, a), (open_b, b) = (each["chimerax"] for each in json.loads(text[text.index("{") : -3])["1"]["states"])
    empty.run(f"{open_a}{open_b}melo {a} to {b}")
    assert empty("shown().result.changed")
    assert empty(f"run(session, 'melo lookup #2 to {tmp_path}/scan')[0].state") == 2
