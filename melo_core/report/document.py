"""A report as titled tables, and its layout as plain text and as HTML."""

import html
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ..arrays import Ints

TEXT_WIDTH = 100


@dataclass(frozen=True, eq=False)
class Link:
    """Text that stands for some residue pairs."""

    text: str
    pairs: Ints


Cell = str | Sequence[str | Link]


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    rows: Sequence[Sequence[Cell]]
    header: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Report:
    title: str
    headline: str
    tables: Sequence[Table]


def plain(cell: Cell) -> str:
    return "".join(part if isinstance(part, str) else part.text for part in _parts(cell))


def as_text(report: Report) -> str:
    lines = [text for text in (report.title, report.headline) if text]
    for table in report.tables:
        if table.rows:
            lines += [*([table.title] if table.title else []), *_text_rows(table)]
    return "\n".join(lines)


def _text_rows(table: Table) -> Iterator[str]:
    rows = [[plain(cell) for cell in row] for row in [*([table.header] if table.header else []), *table.rows]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for *leading, last in rows:
        start = "  " + "".join(cell.ljust(width + 2) for cell, width in zip(leading, widths, strict=False))
        wrapped = textwrap.wrap(last, max(TEXT_WIDTH - len(start), 50), break_on_hyphens=False) or [""]
        yield (start + f"\n{' ' * len(start)}".join(wrapped)).rstrip()


def as_html(report: Report, address: Callable[[Link], str] | None = None) -> str:
    """HTML with all text escaped. `address` gives each residue range the target of its link."""

    def part_html(part: str | Link) -> str:
        if isinstance(part, Link) and address:
            return f'<a href="{html.escape(address(part))}">{html.escape(part.text)}</a>'
        return html.escape(plain([part]))

    def row_html(row: Sequence[Cell], tag: str, span: int = 1) -> str:
        cells = ("".join(map(part_html, _parts(cell))) for cell in row)
        attributes = f'align="left" valign="top" colspan="{span}" style="padding: 1px 8px 1px 0"'
        return "<tr>" + "".join(f"<{tag} {attributes}>{cell}</{tag}>" for cell in cells) + "</tr>"

    title = f"{html.escape(report.title)}<br>" if report.title else ""
    blocks = [f"<p>{title}<b>{html.escape(report.headline)}</b></p>"]
    for table in report.tables:
        if table.rows:
            rows = [row_html([table.title], "th", len(table.rows[0]))] if table.title else []
            rows += [row_html(table.header, "th")] if table.header else []
            rows += [row_html(row, "td") for row in table.rows]
            blocks.append(f'<table cellspacing="0" style="margin-bottom: 6px">{"".join(rows)}</table>')
    return "".join(blocks)


def _parts(cell: Cell) -> Sequence[str | Link]:
    return [cell] if isinstance(cell, str) else cell
