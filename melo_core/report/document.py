"""The layout of a report as plain text and as HTML."""

import html
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..model.document import Cell, Report, Table
from ..model.ranges import Link

TEXT_WIDTH, NARROWEST_TEXT = 100, 30  # characters
_UNBREAKABLE = re.compile(r"-ln P|[\d.]+ Å")


def plain(cell: Cell) -> str:
    return "".join(part if isinstance(part, str) else part.text for part in _parts(cell))


def as_text(report: Report, width: int = TEXT_WIDTH, *, headline_last: bool = False) -> str:
    """Plain text. `headline_last` suits a console that shows only its last few lines."""
    summary_width = width if report.scores else 0
    summary = [line for text in (report.headline, *report.scores) for line in _wrapped(text, summary_width)]
    details = []
    for table in report.tables:
        if table.rows:
            details += [table.title, *_text_rows(table, width)]
    body = details + summary if headline_last else summary + details
    return "\n".join(line for line in (report.title, *body) if line)


def _wrapped(text: str, width: int) -> list[str]:
    """Lines that break neither a word nor a number from its unit; one line for a width of 0."""
    kept = _UNBREAKABLE.sub(lambda found: found[0].replace(" ", "\0"), text)
    lines = textwrap.wrap(kept, width, break_on_hyphens=False, break_long_words=False) if width else [kept]
    return [line.replace("\0", " ") for line in lines]


def _text_rows(table: Table, width: int) -> Iterator[str]:
    rows = [[plain(cell) for cell in row] for row in table.rows]
    if table.header:
        rows.insert(0, list(table.header))
    sizes = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for *leading, last in rows:
        start = "  " + "".join(cell.ljust(size + 2) for cell, size in zip(leading, sizes, strict=False))
        room = max(width - len(start), NARROWEST_TEXT)
        wrapped = _wrapped(last, room) or [""]
        yield (start + f"\n{' ' * len(start)}".join(wrapped)).rstrip()


def as_html(report: Report, address: Callable[[Any], str] | None = None) -> str:
    """HTML with all text escaped. `address` gives each residue range, and the report's file, the target of its link."""

    def part_html(part: str | Link) -> str:
        if isinstance(part, Link) and address:
            return f'<a href="{html.escape(address(part))}">{html.escape(part.text)}</a>'
        return _UNBREAKABLE.sub(r'<span style="white-space: nowrap">\g<0></span>', html.escape(plain([part])))

    def row_html(row: Sequence[Cell], tag: str) -> str:
        cells = []
        for column, cell in enumerate(row, start=1):
            style = "padding: 1px 6px 1px 0"
            if column < len(row) or tag == "th":
                style += "; white-space: nowrap"
            content = "".join(map(part_html, _parts(cell)))
            cells.append(f'<{tag} align="left" valign="top" style="{style}">{content}</{tag}>')
        return f"<tr>{''.join(cells)}</tr>"

    title = f"{html.escape(report.title)}<br>" if report.title else ""
    scores = "".join(f"<br>{part_html(line)}" for line in report.scores)
    headline = html.escape(report.headline)
    if report.file and address:
        name = html.escape(str(report.file))
        headline = headline.replace(name, f'<a href="{html.escape(address(report.file))}">{name}</a>')
    blocks = [f'<p style="margin: 4px 0">{title}<b>{headline}</b>{scores}</p>']
    for table in report.tables:
        if table.rows:
            rows = [row_html(table.header, "th")] if table.header else []
            rows += [row_html(row, "td") for row in table.rows]
            heading = f'<p style="margin: 8px 0 0 0"><b>{html.escape(table.title)}</b></p>' if table.title else ""
            blocks.append(f'{heading}<table cellspacing="0">{"".join(rows)}</table>')
    return "".join(blocks)


def _parts(cell: Cell) -> Sequence[str | Link]:
    return [cell] if isinstance(cell, str) else cell
