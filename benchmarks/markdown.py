"""Markdown for the generated pages."""

import textwrap
from collections.abc import Iterable, Sequence

WIDTH = 110


def table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> str:
    """The first `text_columns` are aligned left, and the rest right."""
    rule = ["---"] * text_columns + ["---:"] * (len(header) - text_columns)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))


def rewrapped(page: str) -> str:
    """Even out the lines of paragraphs and list items, which filled-in numbers leave ragged."""

    def fill(text: str, indent: str = "") -> str:
        words = " ".join(text.split())
        return textwrap.fill(words, WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)

    def tidy(block: str) -> str:
        if block.startswith("- "):
            return "\n".join(fill(f"- {item}", "  ") for item in block[2:].split("\n- "))
        return block if block.startswith(("|", "#", "![", "<!--", "    ")) else fill(block)

    return "\n\n".join(tidy(block.strip("\n")) for block in page.split("\n\n") if block.strip()) + "\n"
