"""The tables of a comparison, as saved files and notebooks have them."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any

from .. import chemistry
from ..model.comparison import Comparison
from ..model.ranges import ranges_text
from ..model.result import DataTable
from ..store import FORMAT
from ..store.measurements import residue_rows


def comparison_tables(result: Comparison) -> dict[str, Callable[[], DataTable]]:
    """What makes each table, by the stem of its file."""
    return {
        "residues": lambda: _residues(result),
        "segments": lambda: _segments(result),
        "findings": lambda: _findings(result),
        "regions": lambda: _regions(result),
        "subunits": lambda: _subunits(result),
        # In the order of their sites, which is how the panel and the highlight command number them.
        "mutations": lambda: _chemistry(chemistry.MutationSite, result.mutation_sites),
        "ligands": lambda: _chemistry(chemistry.Ligand, result.ligands),
        "contacts": lambda: _chemistry(chemistry.Contact, result.contacts),
        "side_chains": lambda: _chemistry(chemistry.SideChain, result.side_chains),
        "interfaces": lambda: _chemistry(chemistry.Interface, result.interfaces),
    }


def _residues(result: Comparison) -> DataTable:
    """The columns of release 0.1 end with `segment` and `format`, and keep their places. Newer tracks follow."""
    rows = residue_rows(result)
    columns = list(rows[0])
    columns.insert(columns.index("segment") + 1, "format")
    return DataTable(columns, [row | {"format": FORMAT} for row in rows])


def _segments(result: Comparison) -> DataTable:
    rows = [
        {
            "name": segment.name,
            "kind": segment.kind,
            "residues": ranges_text(result, segment.indices, " "),
            "size": len(segment.indices),
            "rotation_deg": segment.rotation_deg,
            "shift": segment.shift,
            "rmsd": segment.rmsd,
            "hinges": " ".join(segment.hinges),
            "anchor": segment.anchor,
            "anchor_rotation_deg": segment.anchor_rotation_deg,
            "format": FORMAT,
            "slide": segment.slide,
        }
        for segment in result.segments
    ]
    return DataTable.of(rows)


def _findings(result: Comparison) -> DataTable:
    """The released columns keep their places."""
    released, later = ["kind", "text", "segment", "confident", "residues"], ["peak", "name", "subunits"]
    table = _numbered([*released, *later], list(map(vars, result.findings)))
    return DataTable(["number", *released, "format", *later], table.rows)


def _regions(result: Comparison) -> DataTable:
    columns = ["name", "source", "moves", "shift", "largest_shift", "peak", "rotation_deg", "rmsd", "text", "residues"]
    rows = [vars(each) | {"residues": ranges_text(result, each.indices, " ")} for each in result.regions]
    return _numbered(columns, rows)


def _subunits(result: Comparison) -> DataTable:
    columns = ["chains", "group", "rotation_deg", "shift", "outward", "twist_deg", "slide", "rmsd", "breaks"]
    found = result.symmetry
    return _numbered(columns, [vars(each) | {"group": found.group} for each in found.subunits] if found else [])


def _chemistry(kind: type[chemistry.ChemistryRow], rows: Sequence[chemistry.ChemistryRow]) -> DataTable:
    return _numbered(_columns(kind), [row.to_dict() for row in rows])


def _columns(kind: type[chemistry.ChemistryRow]) -> list[str]:
    """The fields that such a row has in JSON."""
    blank: dict[str, Any] = {field.name: None for field in fields(kind)}
    return list(kind(**blank).to_dict())


def _numbered(columns: Sequence[str], records: Sequence[dict[str, Any]]) -> DataTable:
    """Rows are numbered from 1, as the highlight command takes them, and so are the contacts that they refer to."""
    rows = []
    for number, record in enumerate(records, start=1):
        values = record | {"contacts": [position + 1 for position in record.get("contacts", ())]}
        rows.append({"number": number, **{name: _flat(values.get(name)) for name in columns}, "format": FORMAT})
    return DataTable(["number", *columns, "format"], rows)


def _flat(value: Any) -> Any:
    """A list as the text of one cell."""
    if not isinstance(value, list | tuple):
        return value
    words = list(map(str, value))
    separator = "; " if any(" " in word for word in words) else " "
    return separator.join(words)
