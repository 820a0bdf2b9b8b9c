"""Reads a list of pairs, as people, spreadsheets and the MELO authors' package write it."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from ..base.errors import MeloError
from ..base.options import split_chains

DELIMITERS = ",;\t| "
HEADER_SEARCH_LINES = 100  # a title and remarks may come first

# Headings are matched in lower case, without spaces and punctuation.
_OWNER, _CHAINS = "(protein|structure|pdb)?", "(auth)?chains?(ids?)?"
_COLUMN_NAMES = {
    "a": re.compile(r"a|(protein|structure|pdb)[1a]"),
    "b": re.compile(r"b|(protein|structure|pdb)[2b]"),
    "chains_a": re.compile(f"{_CHAINS}(of|in)?{_OWNER}[1a]|{_OWNER}[1a]{_CHAINS}|chain[1a]ids?"),
    "chains_b": re.compile(f"{_CHAINS}(of|in)?{_OWNER}[2b]|{_OWNER}[2b]{_CHAINS}|chain[2b]ids?"),
}
_MAY_HOLD_CHAINS = re.compile(r"(?!.*(sidechain|length|count|number)).*(chain|asymid).*|ch[12ab]")
_ONE_CELL_HEADER = re.compile(r'"([^"]*;[^"]*)"[,;\t"]*')  # the authors' header, once a spreadsheet has saved it
_SAVE_AS_UTF8 = 'save the list as "CSV UTF-8"'

Lines = Iterator[tuple[int, str]]


@dataclass(frozen=True)
class Listed:
    """One row of the list. All of it is text: 1e10 is a PDB entry."""

    a: str
    b: str
    chains_a: tuple[str, ...]
    chains_b: tuple[str, ...]
    error: str = ""


@dataclass(frozen=True)
class Header:
    delimiter: str
    cells: list[str]
    positions: dict[str, int]


def read_pair_list(path: Path) -> Iterator[Listed]:
    """The rows one by one, so that a list of any length fits in memory."""
    found = False
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        lines = enumerate(stream, start=1)
        header = _find_header(lines, path)
        for number, line in lines:
            if line.startswith(("# ", "```")):
                continue
            try:
                cells = _cells(line, _row_delimiter(line, header), lines)
            except csv.Error as error:
                raise MeloError(f"Cannot read line {number} of {path} ({error}); check its quotation marks.") from None
            if any(cells) and cells != header.cells:  # joined lists repeat their header
                found = True
                yield _listed(cells, header, number)
    if not found:
        raise MeloError(f"{path} has a header but no pairs.")


def _find_header(lines: Lines, path: Path) -> Header:
    for _, line in islice(lines, HEADER_SEARCH_LINES):
        if "\0" in line:
            raise MeloError(f"{path} is not text in UTF-8, but perhaps UTF-16 or a workbook; {_SAVE_AS_UTF8}.")
        one_cell = _ONE_CELL_HEADER.fullmatch(line.strip())
        for delimiter in DELIMITERS:
            cells = _loose_cells(one_cell[1] if one_cell else line, delimiter)
            words = list(map(_heading, cells))
            found = {
                column: [place for place, word in enumerate(words) if pattern.fullmatch(word)]
                for column, pattern in _COLUMN_NAMES.items()
            }
            # A title such as "Pairs of protein1 and protein2" is no header.
            is_prose = delimiter == " " and sum(map(len, found.values())) < len(words)
            if found["a"] and found["b"] and not is_prose:
                return Header(delimiter, cells, _positions(found, cells, path))
    raise MeloError(f"{path} has no header with the columns protein1 and protein2 (or a and b); add one.")


def _heading(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower())


def _positions(found: dict[str, list[int]], cells: list[str], path: Path) -> dict[str, int]:
    for places in found.values():
        if len(places) > 1:
            names = " and ".join(cells[place] for place in places)
            raise MeloError(f"The columns {names} of {path} mean the same; rename or remove one.")
    positions = {column: places[0] for column, places in found.items() if places}
    if "chains_a" in positions and "chains_b" in positions:
        return positions
    for place, cell in enumerate(cells):
        # Passing over such a column would silently compare whole files.
        if place not in positions.values() and _MAY_HOLD_CHAINS.fullmatch(_heading(cell)):
            raise MeloError(
                f"The column {cell} of {path} does not say whose chains it holds; "
                "call it chain1 or chain2, or remove it to compare all chains."
            )
    return positions


def _row_delimiter(line: str, header: Header) -> str:
    """The header's, except that the authors' lists have rows with commas under a header with semicolons."""
    if header.delimiter != ";":
        return header.delimiter
    needed = max(header.positions["a"], header.positions["b"]) + 1
    for delimiter in "\t,":
        leading = _loose_cells(line, delimiter)[:needed]
        if len(leading) == needed and ";" not in "".join(leading):
            return delimiter
    return ";" if ";" in line else ","


def _cells(line: str, delimiter: str, following: Lines) -> list[str]:
    """One record; a quoted cell may run on into the `following` lines."""
    later_lines = (text for _, text in following)
    text = map(_without_padding, chain([line], later_lines))
    return _trimmed(next(csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)))


def _without_padding(line: str) -> str:
    """Spaces after a closing quotation mark are harmless, but a strict reader refuses them."""
    return re.sub(r'" +(?=[,;\t|]|$)', '"', line) if '"' in line else line


def _loose_cells(line: str, delimiter: str) -> list[str]:
    try:
        return _trimmed(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
    except csv.Error:
        return []


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.replace("\ufeff", "").replace("\u200b", "").strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _listed(cells: list[str], header: Header, line: int) -> Listed:
    given = {column: cells[place] for column, place in header.positions.items() if place < len(cells)}
    a, b = given.get("a", ""), given.get("b", "")
    chains_a, chains_b = (tuple(split_chains(given.get(key, ""))) for key in ("chains_a", "chains_b"))
    error = ""
    if "\N{REPLACEMENT CHARACTER}" in "".join(given.values()):  # in other columns it does no harm
        error = f"Line {line} of the list is not in UTF-8, but perhaps in Windows-1252; {_SAVE_AS_UTF8}."
    elif len(cells) > len(header.cells):
        joined = '"A;B", in quotation marks' if header.delimiter == ";" else "A;B"
        error = f"Line {line} of the list has more cells than the header; write several chains as {joined}."
    elif not (a and b):
        error = f"Line {line} of the list does not name two structures."
    return Listed(a, b, chains_a, chains_b, error)
