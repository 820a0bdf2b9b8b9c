"""mmCIF files, also where the writer left columns out. Faults of the table of atoms are raised as ValueError.

The columns are taken from gemmi's parsed table. Its model of a structure would merge chains that share an author
label, and its arrays hold no name of eight letters.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, reduce
from itertools import chain, product
from math import prod

import numpy as np
from gemmi import cif

from ..base.arrays import Strings, run_starts
from ..base.geometry import Transform
from .atoms import AtomTable
from .experiment import MMCIF_CATEGORIES, Experiment
from .header import SCORED_COPY, AtomAddress, Bond, Header
from .symmetry import MAX_OPERATORS, Assembly, Cell, Generator
from .text import CHUNK_BYTES, Contents, ModelText, OverLimit, within_limits
from .trace import alpha_carbon_rows

LONGEST_NAME = 32  # characters of a chain, residue or atom; each row of a column is as wide as its longest
LONGEST_ROW = 2048  # characters; CIF's limit for a line
MODEL_COLUMN = "pdbx_PDB_model_num"

_START = re.compile(rb"\s*(#[^\n]*\n\s*)*data_", re.IGNORECASE)
_FIRST_TAG = re.compile(rb"\n(?:loop_)?[ \t]*_atom_site\.")
_TAGS = re.compile(rb"(?:\s*(?:loop_|#.*|_atom_site\.\S+))+")
_TABLE_END = re.compile(rb"\n[ \t]*(?:_|loop_|data_)")
_TOKEN = re.compile(rb"""#.*|'.*?'(?=\s|$)|".*?"(?=\s|$)|\S+""")
_TRANSFORM_TAGS = [f"matrix[{row}][{column}]" for row in "123" for column in "123"] + [f"vector[{n}]" for n in "123"]
# The tables that we use; no others are parsed.
_HEADER_CATEGORY = re.compile(
    rb"\n(?:loop_\s*\n)?_(cell|symmetry|space_group|atom_sites|pdbx_struct_assembly(?:_gen)?|pdbx_struct_oper_list"
    rb"|struct_conn|ma_qa_metric(?:_local)?|%b)"
    rb"\..*(?:\n(?:_\1\.|(?!_|loop_|data_)).*){0,100000}" % "|".join(MMCIF_CATEGORIES).encode()
)


def is_format_of(start: bytes) -> bool:
    return _START.match(start) is not None


def split_models(chunks: Iterator[bytes]) -> Iterator[ModelText]:
    """The rows of each model in the first table of atoms."""
    model, rest = ModelText(), ModelText()
    for chunk in chunks:
        if found := _FIRST_TAG.search(chunk):
            break
        model.add_header(chunk)
    else:
        return
    model.add_header(chunk[: found.start()])
    text = chunk[found.start() :] + next(chunks, b"")
    tags_end = _TAGS.match(text).end()  # type: ignore[union-attr]
    tags = re.findall(rb"_atom_site\.\S+", text[:tags_end])
    model.columns = b"\n".join([b"data_atoms\nloop_", *tags])
    rows = _Rows([tag.decode().lower().removeprefix("_atom_site.") for tag in tags])

    current = None
    for chunk in chain([text[tags_end:]], chunks):
        end = _TABLE_END.search(chunk)
        for number, own_rows in rows.by_model(chunk[: end.start()] if end else chunk):
            if model.atom_chunks and number != current:
                yield model
                model = ModelText(columns=model.columns)
            current = number
            model.add_atoms(own_rows)
        if end:  # the text before the table ends with its loop_, which must not run into the text after it
            for after in chain([b"\ndata_rest", chunk[end.start() :]], chunks):
                rest.add_header(after)
            break
    else:
        model.ends_file = not chunk.rstrip().endswith(b"#")
    if rows.unfinished:
        raise ValueError("its last row of atoms is incomplete")
    if model.atom_chunks:
        yield model
    yield rest


class _Rows:
    """Finds where models begin by bisection, so that the models which are not wanted are not parsed."""

    def __init__(self, columns: list[str]) -> None:
        self.width = len(columns)
        self.model_column = columns.index(MODEL_COLUMN.lower()) if MODEL_COLUMN.lower() in columns else None
        self.unfinished: list[bytes] = []

    def by_model(self, text: bytes) -> list[tuple[bytes, bytes]]:
        """The model number and the text of each run of rows."""
        if not self.unfinished:
            try:
                return self._runs(text.strip().removesuffix(b"#").rstrip().split(b"\n"))
            except ValueError:
                pass  # rows that run over several lines, or comments among them
        is_plain = not any(mark in text for mark in b"#'\"")
        found = text.split() if is_plain else [token for token in _TOKEN.findall(text) if not token.startswith(b"#")]
        tokens = self.unfinished + found
        whole = len(tokens) - len(tokens) % self.width
        self.unfinished = tokens[whole:]
        return self._runs([b" ".join(tokens[start : start + self.width]) for start in range(0, whole, self.width)])

    def _runs(self, lines: list[bytes]) -> list[tuple[bytes, bytes]]:
        runs, start = [], 0
        while start < len(lines):
            number = self._model_of(lines[start])
            stop = bisect_left(lines, True, start, key=lambda line: self._model_of(line) != number)
            runs.append((number, b"\n" + b"\n".join(lines[start:stop])))
            start = stop
        return runs

    def _model_of(self, line: bytes) -> bytes:
        tokens = _TOKEN.findall(line, endpos=LONGEST_ROW)
        if len(tokens) != self.width:
            raise ValueError("a row of atoms has too few or too many values")
        return b"" if self.model_column is None else tokens[self.model_column]


def read_model(model: ModelText, header: bytes) -> Contents:
    """The author's columns are preferred. `segment` holds label_asym_id where those do not tell chains apart."""
    # The wwPDB closes every table with a #, so one of its entries cannot end on an atom.
    if model.ends_file and b"\n_pdbx_database_status.status_code" in header and re.search(rb"\n# ?\nloop_$", header):
        raise ValueError("it ends within the table of atoms")
    atoms = within_limits(map(_table, _blocks(model)))
    tables = list(_HEADER_CATEGORY.finditer(header))
    bond_table = b"".join(found[0] for found in tables if found[1] == b"struct_conn")
    experiment = b"".join(found[0] for found in tables if found[1].decode() in MMCIF_CATEGORIES)
    read_later = ("struct_conn", *MMCIF_CATEGORIES)
    block = _parsed_header(b"".join(found[0] for found in tables if found[1].decode() not in read_later))
    segment = np.where(np.isin(atoms.chain, _shared_labels(atoms)), atoms.segment, "")
    facts = Header(
        parse_bonds=partial(_bonds, bond_table),
        parse_experiment=partial(_experiment, experiment),
        plddt=_plddt(block, model),
        holds_scores=SCORED_COPY.encode() in header,
    )
    return Contents(replace(atoms, segment=segment), _cell(block), _assemblies(block, atoms), facts)


def _blocks(model: ModelText) -> Iterator[cif.Block]:
    return (cif.read_string(model.columns + chunk)[0] for chunk in model.atom_chunks)


def _table(block: cif.Block) -> AtomTable:
    loop = block.find_mmcif_category("_atom_site.").loop
    count, everything = loop.length(), loop.values
    position_of = {tag.lower(): position for position, tag in enumerate(loop.tags)}

    def raw(tag: str) -> list[str]:
        position = position_of.get(f"_atom_site.{tag.lower()}")
        return ["?"] * count if position is None else everything[position :: len(position_of)]

    def decoded(convert: Callable[[str], object], *tags: str) -> np.ndarray:
        """The first of these columns that has a value, with each distinct value converted once."""
        values = raw(tags[0])
        # Three values rule out most columns, without a pass over all.
        is_constant = values[0] == values[-1] == values[count // 2] and values.count(values[0]) == count
        index = {value: position for position, value in enumerate(values[:1] if is_constant else set(values))}
        if max(map(len, index)) > LONGEST_NAME:
            raise OverLimit(f"a {tags[0]} longer than the limit of {LONGEST_NAME} characters")
        rows = np.zeros(count, int) if is_constant else np.fromiter(map(index.__getitem__, values), int, count)
        column = np.array([convert(cif.as_string(value).strip()) for value in index])[rows]
        is_null = np.array([cif.is_null(value) for value in index])
        return np.where(is_null[rows], decoded(convert, *tags[1:]), column) if tags[1:] and is_null.any() else column

    def numbers(tag: str, default: float) -> np.ndarray:
        values = raw(tag)
        try:
            return np.fromiter(map(float, values), float, count)
        except ValueError:
            return np.array([cif.as_number(value, default) for value in values])

    if len(set(raw(MODEL_COLUMN))) > 1:
        raise ValueError("the rows of its models are mixed")
    return AtomTable.from_columns(
        chain=decoded(str, "auth_asym_id", "label_asym_id"),
        segment=decoded(str, "label_asym_id"),
        number=decoded(_whole_number, "auth_seq_id", "label_seq_id"),
        insertion=decoded(str, "pdbx_PDB_ins_code"),
        residue_name=decoded(str, "auth_comp_id", "label_comp_id"),
        name=decoded(str, "auth_atom_id", "label_atom_id"),
        altloc=decoded(str, "label_alt_id"),
        element=decoded(str.capitalize, "type_symbol"),
        xyz=np.column_stack([numbers(f"Cartn_{axis}", np.nan) for axis in "xyz"]),
        occupancy=numbers("occupancy", 1),
        b_factor=numbers("B_iso_or_equiv", 0),
        charge=decoded(_whole_number, "pdbx_formal_charge"),
    )


def _whole_number(text: str) -> int:
    found = re.match(r"[-+]?\d{1,9}", text)
    return int(found[0]) if found else 0


def _shared_labels(atoms: AtomTable) -> Strings:
    """The author labels that do not tell chains apart, so that label_asym_id has to, as a segment ID does."""
    rows = alpha_carbon_rows(atoms)
    starts = run_starts(atoms.chain[rows], atoms.segment[rows])
    is_peptide = np.diff(np.flatnonzero(starts), append=len(rows)) > 2  # not a free amino acid with two locations
    first_rows = rows[starts][is_peptide]
    chains = set(zip(atoms.chain[first_rows].tolist(), atoms.segment[first_rows].tolist(), strict=True))
    labels, counts = np.unique(np.array([label for label, _ in chains], dtype=str), return_counts=True)
    return np.append(labels[counts > 1], "")


def _parsed_header(tables: bytes) -> cif.Block:
    """A fault in these tables leaves the atoms usable."""
    try:
        return cif.read_string(b"data_header" + tables[: 8 * CHUNK_BYTES])[0]
    except (RuntimeError, ValueError):
        return cif.Block("header")


def _rows(block: cif.Block, category: str) -> Iterator[dict[str, str]]:
    """Each row of a table as its values by tag, without those that are left open."""
    table = block.find_mmcif_category(f"_{category}.")
    tags = [tag.partition(".")[2].lower() for tag in table.tags]
    for row in table:
        yield {tag: cif.as_string(value) for tag, value in zip(tags, row, strict=True) if not cif.is_null(value)}


def _experiment(tables: bytes) -> Experiment:
    return Experiment.of_mmcif(partial(_rows, _parsed_header(tables.decode(errors="replace").encode())))


def _bonds(table: bytes) -> tuple[Bond, ...]:
    bonds = []
    for row in _rows(_parsed_header(table), "struct_conn"):
        is_bond = row.get("conn_type_id", "").startswith(("covale", "disulf", "metalc"))
        if is_bond and row.get("ptnr1_symmetry") == row.get("ptnr2_symmetry"):
            bonds.append(Bond(_partner(row, "ptnr1"), _partner(row, "ptnr2")))
    return tuple(bonds)


def _partner(row: dict[str, str], partner: str) -> AtomAddress:
    def value(tag: str) -> str:
        return row.get(f"{partner}_auth_{tag}") or row.get(f"{partner}_label_{tag}", "")

    insertion, altloc = (row.get(f"pdbx_{partner}_{tag}", "") for tag in ("pdb_ins_code", "label_alt_id"))
    number = _whole_number(value("seq_id"))
    return AtomAddress(value("asym_id"), number, insertion, value("comp_id"), value("atom_id"), altloc)


def _plddt(header: cif.Block, model: ModelText) -> dict[tuple[str, int, str], float]:
    """ModelCIF gives each residue's confidence by the label columns, which the table of atoms translates."""
    metrics = {
        row.get("id")
        for row in _rows(header, "ma_qa_metric")
        if "plddt" in f"{row.get('type')}{row.get('name')}".lower()
    }
    by_model: dict[str | None, dict[tuple, float]] = {}
    for row in _rows(header, "ma_qa_metric_local"):
        if row.get("metric_id") in metrics and "metric_value" in row:
            values = by_model.setdefault(row.get("model_id"), {})
            values[row.get("label_asym_id"), row.get("label_seq_id")] = cif.as_number(row["metric_value"])
    if not by_model:
        return {}
    found = {}
    for block in _blocks(model):
        atoms, labels = _table(block), block.find("_atom_site.", ["label_asym_id", "label_seq_id", f"?{MODEL_COLUMN}"])
        if not labels:
            continue
        for index in alpha_carbon_rows(atoms).tolist():
            label = labels[index]
            values = by_model.get(label.str(2) if label.has(2) else None) or next(iter(by_model.values()))
            if (value := values.get((label.str(0), label.str(1)))) is not None:
                found[str(atoms.chain[index]), int(atoms.number[index]), str(atoms.insertion[index])] = value
    scale = 100 if max(found.values(), default=0) <= 1 else 1
    return {residue: value * scale for residue, value in found.items()}


def _cell(header: cif.Block) -> Cell | None:
    tags = ["length_a", "length_b", "length_c", "angle_alpha", "angle_beta", "angle_gamma"]
    a, b, c, alpha, beta, gamma = (cif.as_number(header.find_value(f"_cell.{tag}") or "?") for tag in tags)
    group = header.find_value("_symmetry.space_group_name_H-M") or header.find_value("_space_group.name_H-M_alt")
    cell = Cell.if_real(a, b, c, alpha, beta, gamma, cif.as_string(group or "?"))
    scale = header.find("_atom_sites.fract_transf_", _TRANSFORM_TAGS)
    return cell.scaled_by(_transform(list(scale[0]))) if cell and len(scale) else cell


def _transform(texts: list[str]) -> Transform:
    values = np.array([cif.as_number(text) for text in texts])
    return Transform(values[:9].reshape(3, 3), values[9:])


def _assemblies(header: cif.Block, atoms: AtomTable) -> tuple[Assembly, ...]:
    """`atoms` has label_asym_id as its segment. Ligands go with the chain whose author label they have."""
    table = header.find("_pdbx_struct_oper_list.", ["id", *_TRANSFORM_TAGS])
    operators = {row.str(0): _transform(list(row)[1:]) for row in table}
    if not operators:
        return ()
    shared = set(_shared_labels(atoms).tolist())
    first_rows = np.flatnonzero(run_starts(atoms.chain, atoms.segment))[::-1]
    parts = list(zip(atoms.chain[first_rows].tolist(), atoms.segment[first_rows].tolist(), strict=True))
    polymers = {*dict(parts).items(), *(part for part in parts if part[0] in shared)}  # each label's first part

    generators: dict[str, list[Generator]] = {}
    for row in header.find("_pdbx_struct_assembly_gen.", ["assembly_id", "oper_expression", "asym_id_list"]):
        segments = re.findall(r"[^,\s]+", row.str(2))
        labels = sorted({label for label, segment in polymers if segment in segments})
        named = tuple(segments) if shared.intersection(labels) else ()
        generators.setdefault(row.str(0), []).append(Generator(tuple(labels), _expand(row.str(1), operators), named))
    details = {row.str(0): row.str(1) for row in header.find("_pdbx_struct_assembly.", ["id", "oligomeric_details"])}
    return tuple(Assembly(name, details.get(name, ""), tuple(found)) for name, found in generators.items())


def _expand(expression: str, operators: dict[str, Transform]) -> tuple[Transform, ...]:
    """The motions of an expression such as 1,2 or (1-60)(61-88), whose last group is applied first."""
    groups = []
    for group in re.findall(r"[^()]+", "".join(expression.split())):
        names: list[str] = []
        for term in group.split(","):
            ends = re.fullmatch(r"(\d{1,4})-(\d{1,4})", term)
            names += map(str, range(int(ends[1]), int(ends[2]) + 1)) if ends else [term]
            if len(names) > MAX_OPERATORS:
                return ()
        groups.append(names)
    if not groups or prod(map(len, groups)) > MAX_OPERATORS or not set(chain(*groups)) <= operators.keys():
        return ()
    return tuple(reduce(Transform.then, [operators[name] for name in names[::-1]]) for names in product(*groups))
