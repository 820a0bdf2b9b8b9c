"""How the benchmarks write their pages."""

import pytest

from benchmarks import markdown
from benchmarks.speed import PAGE, PROGRAMS, refreshed
from benchmarks.timing import faster


def test_rewrapping_joins_prose_and_leaves_tables_alone():
    table = markdown.table(["a", "b"], [["x" * 200, "1"]])
    page = f"# Title\n\nOne\nsentence.\n\n{table}\n\n- first\nitem\n- second\n\n\n"
    assert markdown.rewrapped(page) == f"# Title\n\nOne sentence.\n\n{table}\n\n- first item\n- second\n"


def test_a_refresh_replaces_the_table_and_keeps_the_prose():
    page = "Before\n<!-- a -->\nold\n<!-- /a -->\nAfter\n"
    assert refreshed(page, {"a": "new"}) == "Before\n<!-- a -->\n\nnew\n\n<!-- /a -->\nAfter\n"


@pytest.mark.parametrize("name", ["targets", *sorted(set(PROGRAMS) - {"mammoth"})])
def test_the_speed_page_has_a_place_for_each_table(name):
    assert "fresh figures" in refreshed(PAGE.read_text(encoding="utf-8"), {name: "fresh figures"})


def test_a_ratio_below_its_target_is_a_miss():
    assert [faster("work", 0.5, "peer", theirs, target=15).met for theirs in (7.4, 7.5)] == [False, True]
