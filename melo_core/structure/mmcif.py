"""mmCIF files, also where the writer left columns out. Faults of the table of atoms are raised as ValueError.

gemmi parses the header, but not the atoms: its model of a structure would merge chains that share an author label,
its arrays hold no name of eight letters, and taking values from its parsed table one by one is three times slower.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import reduce
from itertools import chain, product
from math import prod

import numpy as np
from gemmi import cif

from ..arrays import Bools, Floats, Ints, Strings, run_starts
from ..geometry import Transform
from .atoms import AtomTable
from .symmetry import MAX_OPERATORS, Assembly, Cell, Generator
from .text import CHUNK_BYTES, ModelText, OverLimit, within_limits

LONGEST_NAME = 32  # characters of a chain, residue or atom; each row of a column is as wide as its longest
LONGEST_ROW = 2048  # characters; CIF's limit for a line
MOST_DIGITS = 15  # that a float holds exactly
MODEL_COLUMN = "pdbx_PDB_model_num"

_BLANK = ord(" ")
_UPPER, _LOWER = (np.frombuffer(change(bytes(range(256))), np.uint8) for change in (bytes.upper, bytes.lower))
_START = re.compile(rb"\s*(#[^\n]*\n\s*)*data_", re.IGNORECASE)
_FIRST_TAG = re.compile(rb"\n(?:loop_)?[ \t]*_atom_site\.")
_TAGS = re.compile(rb"(?:\s*(?:loop_|#.*|_atom_site\.\S+))+")
_TABLE_END = re.compile(rb"\n[ \t]*(?:_|loop_|data_)")
_TOKEN = re.compile(rb"""#.*|'.*?'(?=\s|$)|".*?"(?=\s|$)|\S+""")
_TRANSFORM_TAGS = [f"matrix[{row}][{column}]" for row in "123" for column in "123"] + [f"vector[{n}]" for n in "123"]
_HEADER_CATEGORY = re.compile(
    rb"\n(?:loop_\s*\n)?_(cell|symmetry|space_group|atom_sites|pdbx_struct_assembly(?:_gen)?|pdbx_struct_oper_list)"
    rb"\..*(?:\n(?:_\1\.|(?!_|loop_|data_)).*){0,100000}"
)


def is_mmcif(start: bytes) -> bool:
    return _START.match(start) is not None


def split_models(chunks: Iterator[bytes]) -> Iterator[ModelText]:
    """The rows of each model in the first table of atoms.

    Every model's header starts with that table's tags. The first model has the text before the table, the last
    one that after it.
    """
    model = ModelText()
    for chunk in chunks:
        if found := _FIRST_TAG.search(chunk):
            break
        model.add_header(chunk)
    else:
        return
    model.add_header(chunk[: found.start()])
    text = chunk[found.start() :] + next(chunks, b"")
    tags_end = _TAGS.match(text).end()  # type: ignore[union-attr]
    model.header.insert(0, b"\n".join(re.findall(rb"_atom_site\.\S+", text[:tags_end])))
    rows = _Rows(_tags(model.header[0]))

    current = None
    for chunk in chain([text[tags_end:]], chunks):
        end = _TABLE_END.search(chunk)
        for number, piece in rows.by_model(chunk[: end.start()] if end else chunk):
            if model.pieces and number != current:
                yield model
                model = ModelText(header=model.header[:1])
            current = number
            model.add_atoms(piece)
        if end:  # the text before the table ends with its loop_, which must not run into the text after it
            for after in chain([b"\ndata_rest", chunk[end.start() :]], chunks):
                model.add_header(after)
            break
    else:
        model.ends_file = not chunk.rstrip().endswith(b"#")
    if rows.unfinished:
        raise ValueError("its last row of atoms is incomplete")
    if model.pieces:
        yield model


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


def read_atoms(model: ModelText) -> AtomTable:
    """The author's columns are preferred, and `segment` holds label_asym_id."""
    header = b"".join(model.header) if model.ends_file else b""
    # The wwPDB closes every table with a #, so one of its entries cannot end on an atom.
    if b"\n_pdbx_database_status.status_code" in header and re.search(rb"\n# ?\nloop_$", header):
        raise ValueError("it ends within the table of atoms")
    tags = _tags(model.header[0])
    return within_limits(_table(_Columns(piece, tags)) for piece in model.pieces)


def _tags(text: bytes) -> list[str]:
    return [tag.decode().lower() for tag in re.findall(rb"_atom_site\.(\S+)", text)]


def _table(columns: _Columns) -> AtomTable:
    models = columns.text(MODEL_COLUMN)
    if np.any(models != models[0]):
        raise ValueError("the rows of its models are mixed")
    return AtomTable.from_columns(
        chain=columns.text("auth_asym_id", "label_asym_id"),
        segment=columns.text("label_asym_id"),
        number=columns.numbers("auth_seq_id", "label_seq_id", whole=True),
        insertion=columns.text("pdbx_PDB_ins_code"),
        residue_name=columns.text("auth_comp_id", "label_comp_id"),
        name=columns.text("auth_atom_id", "label_atom_id"),
        altloc=columns.text("label_alt_id"),
        element=columns.text("type_symbol", capitalize=True),
        xyz=np.column_stack([columns.numbers(f"Cartn_{axis}", default=np.nan) for axis in "xyz"]),
        occupancy=columns.numbers("occupancy", default=1),
        b_factor=columns.numbers("B_iso_or_equiv"),
        charge=columns.numbers("pdbx_formal_charge", whole=True),
    )


class _Columns:
    """Rows of the table of atoms. A value stays a span of the text, since a Python string for each takes too long."""

    def __init__(self, text: bytes, tags: list[str]) -> None:
        self._text = b" " * LONGEST_NAME + text + b" " * LONGEST_NAME
        self._characters = np.frombuffer(self._text, np.uint8)
        spans = self._spans()
        if len(spans) % len(tags):
            raise ValueError("a row of atoms has too few or too many values")
        self._table, self._tags = spans.reshape(-1, len(tags), 2), tags

    def _spans(self) -> Ints:
        """(values, 2) starts and stops. Blanks divide them, but for the rare ones in quotes or comments."""
        characters, is_blank = self._characters, self._characters <= _BLANK
        spans = (np.flatnonzero(is_blank[1:] != is_blank[:-1]) + 1).reshape(-1, 2)
        if not any(mark in self._text for mark in b"#'\""):
            return spans
        first = characters[spans[:, 0]]
        starts, stops = spans[_is_quote(first)].T
        if np.all((characters[starts] == characters[stops - 1]) & (stops - starts > 1)) and ord("#") not in first:
            return spans
        return np.array([found.span() for found in _TOKEN.finditer(self._text) if not found[0].startswith(b"#")])

    def _values(self, tag: str, *fallbacks: str) -> tuple[Ints, Ints]:
        """Starts and lengths, without quotes, from the first of these columns that has a value; else of length 0."""
        column = self._table[:, self._tags.index(tag.lower())] if tag.lower() in self._tags else self._table[:, 0] * 0
        starts, stops = column.T.copy()
        first, lengths = self._characters[starts], stops - starts
        is_quoted = _is_quote(first) & (lengths > 1)
        is_null = (lengths == 0) | (lengths == 1) & ((first == ord("?")) | (first == ord(".")))
        starts, lengths = starts + is_quoted, (lengths - 2 * is_quoted) * ~is_null
        if fallbacks and is_null.any():
            starts, lengths = np.where(is_null, self._values(*fallbacks), (starts, lengths))
        return starts, lengths

    def text(self, *tags: str, capitalize: bool = False) -> Strings:
        starts, lengths = self._values(*tags)
        if (width := max(lengths.max(), 1)) > LONGEST_NAME:
            raise OverLimit(f"a {tags[0]} longer than the limit of {LONGEST_NAME} characters")
        place = np.arange(width)[:, None]
        codes = self._characters[starts + place] * (place < lengths)
        if capitalize:
            codes[0], codes[1:] = _UPPER[codes[0]], _LOWER[codes[1:]]
        values = np.ascontiguousarray(codes.T, np.uint32).view(f"U{width}")[:, 0]
        return np.char.strip(values) if _BLANK in codes else values

    def numbers(self, *tags: str, default: float = 0, whole: bool = False) -> Floats:
        """Plain decimals are added up from their digits, which rounds them as float() does."""
        starts, lengths = self._values(*tags)
        digits, decimals, count = np.zeros((3, len(starts)))
        after_point = np.zeros(len(starts), dtype=bool)
        for place in range(min(lengths.max(), MOST_DIGITS)):
            codes = self._characters[starts + place] * (place < lengths)
            value = codes - np.uint8(ord("0"))
            is_digit = value < 10
            digits = np.where(is_digit, 10 * digits + value, digits)
            count += is_digit
            decimals += is_digit & after_point
            after_point |= codes == ord(".")
        is_negative = self._characters[starts] == ord("-")
        values = np.where(lengths, np.where(is_negative, -digits, digits) / 10**decimals, default)
        is_plain = (count + after_point + is_negative == lengths) & (count > 0) & ~(whole & (after_point | (count > 9)))
        for row in np.flatnonzero(~is_plain & (lengths > 0)).tolist():
            word = self._text[starts[row] : starts[row] + lengths[row]].decode()
            values[row] = _whole_number(word) if whole else cif.as_number(word, default)
        return values


def _is_quote(codes: np.ndarray) -> Bools:
    return (codes == ord('"')) | (codes == ord("'"))


def _whole_number(text: str) -> int:
    found = re.match(r"[-+]?\d{1,9}", text)
    return int(found[0]) if found else 0


def shared_labels(atoms: AtomTable) -> Strings:
    """The author labels that do not tell chains apart, so that label_asym_id has to, as a segment ID does."""
    rows = np.flatnonzero((atoms.name == "CA") & (atoms.residue_name != "CA"))
    starts = run_starts(atoms.chain[rows], atoms.segment[rows])
    is_peptide = np.diff(np.flatnonzero(starts), append=len(rows)) > 2  # not a free amino acid with two locations
    first_rows = rows[starts][is_peptide]
    chains = set(zip(atoms.chain[first_rows].tolist(), atoms.segment[first_rows].tolist(), strict=True))
    labels, counts = np.unique(np.array([label for label, _ in chains], dtype=str), return_counts=True)
    return np.append(labels[counts > 1], "")


def read_header(model: ModelText) -> cif.Block:
    """Only the tables on symmetry are parsed, and a fault in them leaves the atoms usable."""
    wanted = b"".join(found[0] for found in _HEADER_CATEGORY.finditer(b"".join(model.header)))
    try:
        return cif.read_string(b"data_header" + wanted[: 4 * CHUNK_BYTES])[0]
    except (RuntimeError, ValueError):
        return cif.Block("header")


def read_cell(header: cif.Block) -> Cell | None:
    tags = ["length_a", "length_b", "length_c", "angle_alpha", "angle_beta", "angle_gamma"]
    a, b, c, alpha, beta, gamma = (cif.as_number(header.find_value(f"_cell.{tag}") or "?") for tag in tags)
    group = header.find_value("_symmetry.space_group_name_H-M") or header.find_value("_space_group.name_H-M_alt")
    cell = Cell.if_real(a, b, c, alpha, beta, gamma, cif.as_string(group or "?"))
    scale = header.find("_atom_sites.fract_transf_", _TRANSFORM_TAGS)
    return cell.scaled_by(_transform(list(scale[0]))) if cell and len(scale) else cell


def _transform(texts: list[str]) -> Transform:
    values = np.array([cif.as_number(text) for text in texts])
    return Transform(values[:9].reshape(3, 3), values[9:])


def read_assemblies(header: cif.Block, atoms: AtomTable) -> tuple[Assembly, ...]:
    """`atoms` has label_asym_id as its segment. Ligands go with the chain whose author label they have."""
    table = header.find("_pdbx_struct_oper_list.", ["id", *_TRANSFORM_TAGS])
    operators = {row.str(0): _transform(list(row)[1:]) for row in table}
    if not operators:
        return ()
    shared = set(shared_labels(atoms).tolist())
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
