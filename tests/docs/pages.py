"""The manual's pages, and the blocks of code in them."""

import re

from tests.reference import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def text(page):
    return page.read_text(encoding="utf-8")


def blocks(page, language):
    return [code for kind, code in BLOCK.findall(text(page)) if kind == language]


def having(language):
    return [page for page in PAGES if blocks(page, language)]


def name(page):
    return page.name
