"""The manual agrees with the code and with itself."""

import re
import runpy
import shlex

import pytest

import melo_core
from melo_core.cli import build_parser
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from melo_core.export.page import LIBRARY_ADDRESS
from melo_core.model.terms import TERMS
from tests.docs.pages import BLOCK, PAGES, blocks, having, name, text
from tests.reference import ROOT

DOCS = ROOT / "docs"


def links(page):
    """The file and the anchor of each link within the project."""
    for target in re.findall(r"\]\(([^)\s]+)\)", BLOCK.sub("", text(page))):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    if page.suffix != ".md":
        return set()
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", text(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    assert not [
        (path, anchor) for path, anchor in links(page) if not path.exists() or anchor not in {"", *anchors(path)}
    ]


def test_the_readme_lists_every_page_and_every_picture_is_shown():
    assert set(PAGES[1:]) <= {path for path, _ in links(ROOT / "README.md")}
    assert set((DOCS / "images").glob("*.*")) <= {path for page in PAGES for path, _ in links(page)}


def test_the_generated_pages_are_current():
    wanted = runpy.run_path(str(DOCS / "make_reference.py"))["pages"]()
    assert not [page.name for page in wanted if wanted[page] != text(page)], "run: python docs/make_reference.py"


def test_the_page_on_reading_defines_each_term_as_the_tooltips_do():
    assert dict(re.findall(r"^\| (.+) \| (.+\.) \|$", text(DOCS / "reading.md"), re.MULTILINE)) == TERMS


@pytest.mark.parametrize("page", having("sh"), ids=name)
def test_shell_commands_that_need_the_readers_own_files_are_well_formed(page):
    lines = [shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines()]
    targets = re.findall(r"^(\w+):", text(ROOT / "Makefile"), re.MULTILINE)
    for program, *words in lines:
        if program == "melo":
            assert build_parser().parse_args(words).run
        elif program == "make":
            assert words[0] in targets


def test_the_shell_pages_name_every_option_and_no_other():
    (commands,) = build_parser()._subparsers._group_actions
    real = {option for parser in commands.choices.values() for option in parser._option_string_actions}
    pages = "".join(text(DOCS / f"{name}.md") for name in ("command-line", "batch", "contrast", "scan"))
    named = set(re.findall(r"(?<![\w-])--[a-z][\w-]*", pages))
    assert named - {"--version", "--host", "--nworkers", "--nthreads"} == real - {"-h"}  # the last three are Dask's


def test_the_page_on_saved_results_lists_the_fields_of_the_json():
    table = text(DOCS / "results.md").split("## result.json")[1].split("## ")[0]
    named = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (.+?) \|", table, re.MULTILINE)))
    assert sorted(named) == sorted(melo_core.compare(melo_core.read(ADK_OPEN), melo_core.read(ADK_CLOSED)).to_dict())


def test_versions_in_the_manual_are_the_present_ones():
    assert f"chimerax_melo-{melo_core.__version__}-" in text(DOCS / "install.md")
    assert f"## {melo_core.__version__}\n" in text(ROOT / "CHANGELOG.md")
    assert LIBRARY_ADDRESS in text(DOCS / "results.md")
