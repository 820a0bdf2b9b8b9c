"""The files that a web page carries with it, so that whoever gets only the page can take them out."""

import base64
import gzip
from dataclasses import dataclass
from pathlib import Path

LARGEST_TOTAL = 10_000_000  # bytes, compressed; with more, a page could no longer be mailed
KINDS = {
    ".csv": "Tables",
    ".pdb": "Structures",
    ".cif": "Structures",
    ".svg": "Figures",
    ".json": "Data",
    ".fasta": "Data",
}


@dataclass(frozen=True)
class Download:
    """`data` is gzip in base64, and empty for a file that there was no room for."""

    kind: str
    name: str
    data: str


def downloads_in(folder: Path) -> list[Download]:
    """In the order of KINDS. A structure is taken in one format, and the largest files are the first to be left out."""
    files = [path for suffix in KINDS for path in sorted(folder.glob(f"*{suffix}"))]
    files = [path for path in files if not (path.suffix == ".cif" and path.with_suffix(".pdb") in files)]
    files = [path for path in files if not path.name.endswith("motion.svg")]  # the page has that drawing already
    packed, room = {}, LARGEST_TOTAL
    for path in sorted(files, key=lambda each: each.stat().st_size):
        data = gzip.compress(path.read_bytes(), compresslevel=5, mtime=0) if path.stat().st_size < 10 * room else b""
        if 0 < len(data) <= room:
            packed[path], room = base64.b64encode(data).decode(), room - len(data)
    return [Download(KINDS[path.suffix], path.name, packed.get(path, "")) for path in files]
