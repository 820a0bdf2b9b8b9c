"""What an entry's header says of the experiment. Anything that it leaves out stays empty."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

Rows = Callable[[str], Iterable[Mapping[str, str]]]  # from the name of an mmCIF category to its rows

PDB_RECORDS = re.compile(
    rb"(?m)^(?:TITLE |COMPND|EXPDTA|DBREF|REMARK   2 |REMARK 2[0134][05] +(?:PH|TEMPERATURE) ).*\n"
)
MMCIF_CATEGORIES = (
    "struct",
    "entity",
    "entity_poly",
    "exptl",
    "refine",
    "em_3d_reconstruction",
    "exptl_crystal_grow",
    "em_buffer",
    "pdbx_nmr_exptl_sample_conditions",
    "diffrn",
    "struct_ref",
    "struct_ref_seq",
)


@dataclass(frozen=True)
class Experiment:
    title: str = ""
    method: str = ""  # as the wwPDB words it, such as "X-RAY DIFFRACTION"
    resolution: float | None = None  # Å
    ph: float | None = None
    temperature: float | None = None  # K, during the measurement
    accessions: Mapping[str, str] = field(default_factory=dict)  # UniProt's, by the author's chain label
    molecules: Mapping[str, str] = field(default_factory=dict)  # their names, likewise

    @classmethod
    def of_pdb(cls, records: bytes) -> Experiment:
        """From the lines that `PDB_RECORDS` finds."""
        text = records.decode(errors="replace")

        def joined(record: str) -> str:
            return " ".join(" ".join(re.findall(rf"(?m)^{record:<6}.{{4}}(.{{1,70}})", text)).split())

        spans = re.findall(r"(?m)^DBREF  .{4} (.) +(-?\d+). +(-?\d+). UNP +(\w+)", text)
        # A long accession has a record of its own, which names no database.
        for chain, first, last in re.findall(r"(?m)^DBREF1 .{4} (.) +(-?\d+). +(-?\d+). UNP", text):
            found = re.findall(rf"(?m)^DBREF2 .{{4}} {re.escape(chain)} +(\w+)", text)
            spans += [(chain, first, last, accession) for accession in found[:1]]
        return cls(
            title=joined("TITLE"),
            method=joined("EXPDTA").upper(),
            resolution=_first_number(re.findall(r"RESOLUTION\.(.*)", text)),
            ph=_first_number(re.findall(r" PH +:(.*)", text)),
            temperature=_first_number(re.findall(r"\(KELVIN\) *:(.*)", text)),
            accessions=_longest(spans),
            molecules=_by_chain(re.findall(r"MOLECULE: *([^;]+); *CHAIN: *([^;]+)", joined("COMPND"))),
        )

    @classmethod
    def of_mmcif(cls, rows: Rows) -> Experiment:
        def values(*tags: str) -> list[str]:
            return [row[name] for table, name in (tag.split(".") for tag in tags) for row in rows(table) if name in row]

        in_uniprot = {row.get("id") for row in rows("struct_ref") if row.get("db_name") == "UNP"}
        columns = ("pdbx_strand_id", "seq_align_beg", "seq_align_end", "pdbx_db_accession")
        references = [row for row in rows("struct_ref_seq") if row.get("ref_id") in in_uniprot]
        names = {row.get("id"): row.get("pdbx_description", "") for row in rows("entity")}
        conditions = "pdbx_nmr_exptl_sample_conditions"
        return cls(
            title=" ".join(" ".join(values("struct.title")).split()),
            method="; ".join(values("exptl.method")).upper(),
            resolution=_first_number(values("refine.ls_d_res_high", "em_3d_reconstruction.resolution")),
            ph=_first_number(values("exptl_crystal_grow.ph", "em_buffer.ph", f"{conditions}.ph")),
            temperature=_first_number(values("diffrn.ambient_temp", f"{conditions}.temperature")),
            accessions=_longest([row.get(name, "") for name in columns] for row in references),
            molecules=_by_chain(
                (names.get(row.get("entity_id"), ""), row.get("pdbx_strand_id", "")) for row in rows("entity_poly")
            ),
        )


def _by_chain(molecules: Iterable[tuple[str, str]]) -> dict[str, str]:
    """From each name with its list of chains. Old entries write a name as PROTEIN (NAME)."""
    return {
        chain.strip(): re.sub(r"^PROTEIN \((.*)\)$", r"\1", name.strip())
        for name, chains in molecules
        for chain in chains.split(",")
        if name
    }


def _first_number(texts: Iterable[str]) -> float | None:
    """Above 0, which stands for no value as "NULL" does."""
    found = (re.match(r" *(\d{1,4}(?:\.\d+)?)", text) for text in texts)
    return next((float(each[1]) for each in found if each and float(each[1])), None)


def _longest(spans: Iterable[Iterable[str]]) -> dict[str, str]:
    """Each chain's accession, from rows of chain, first and last residue, and accession. A fusion has several."""
    lengths: dict[tuple[str, str], int] = {}
    for chain, first, last, accession in spans:
        if accession and all(re.fullmatch(r"-?\d{1,9}", number) for number in (first, last)):
            lengths[chain, accession] = lengths.get((chain, accession), 0) + int(last) - int(first) + 1
    return dict(sorted(lengths, key=lengths.__getitem__))
