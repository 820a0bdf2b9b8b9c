"""The files of one result, written all or not at all."""

import json
import tempfile
import zlib
from dataclasses import asdict
from pathlib import Path

from .. import progress
from ..errors import MeloError
from ..options import B_FACTORS, choice
from ..palette import MapStyle
from ..plots.figures import FIGURES, comparison_figure
from ..plots.series import series_figure
from ..plots.style import save_figure
from ..report import as_text, comparison_report
from ..report.columns import as_fasta
from ..report.spreadsheet import write_records
from ..results import Comparison
from ..results.record import RESULT_FORMAT
from ..results.series import SERIES_FORMAT, Series
from .structures import write_structures
from .tables import write_matrix, write_tables

MANIFEST = ".melo-files"  # lists what we wrote, which alone a later save may replace


def save_results(
    result: Comparison | None,
    folder: Path | str,
    b_factor: str = "sps",
    *,
    map_style: MapStyle | None = None,
    c_maximum: float | None = None,
    series: Series | None = None,
) -> list[Path]:
    """Write everything about `result`, and about `series` if one is given. Returns the files.

    `b_factor` names the value that the copies of the structures carry. An earlier result in `folder` is
    replaced; any other file that is in the way stops the save.
    """
    b_factor = choice("b_factor", b_factor, B_FACTORS)
    folder = Path(folder).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".melo-", dir=folder) as staging:
            if result:
                _write_comparison(result, Path(staging), b_factor, map_style or MapStyle(), c_maximum)
            if series:
                _write_series(series, Path(staging))
            return _publish(Path(staging), folder)
    except OSError as error:
        cause = "a file has that name" if isinstance(error, FileExistsError) else error.strerror or error
        raise MeloError(f"Cannot save into the folder {folder}: {cause}.") from None


def _write_comparison(result: Comparison, folder: Path, b_factor: str, style: MapStyle, c_maximum: float | None) -> None:
    record = result.to_dict()
    texts = {
        "result.json": json.dumps(record, indent=1, allow_nan=False),
        "report.txt": as_text(comparison_report(result)),
        "alignment.fasta": as_fasta(result).rstrip(),
    }
    for name, text in texts.items():
        (folder / name).write_text(f"{text}\n", encoding="utf-8")
    progress.step("Writing the tables", 0.1)
    write_tables(result, record["residues"], folder, RESULT_FORMAT)
    write_matrix(result, folder)
    write_structures(result, folder, b_factor)
    for name in FIGURES:
        progress.step("Drawing the figures")
        save_figure(comparison_figure(result, name, style, c_maximum), folder / name)


def _write_series(series: Series, folder: Path) -> None:
    rows = []
    for frame in series.frames:
        scores = {key: value for key, value in asdict(frame).items() if key != "name"}
        rows.append({"a": frame.name, "b": series.reference, **scores, "format": SERIES_FORMAT})
    write_records(folder / "states.csv", rows)
    save_figure(series_figure(series), folder / "states")


def _publish(staging: Path, folder: Path) -> list[Path]:
    manifest = folder / MANIFEST
    ours = json.loads(manifest.read_text(encoding="utf-8")) if manifest.exists() else {}
    # A file that was edited since we wrote it is the user's.
    untouched = {path.name for path in folder.iterdir() if path.name in ours and ours[path.name] == _stamp(path)}
    names = sorted(path.name for path in staging.iterdir())
    for name in names:
        if (folder / name).exists() and name not in untouched:
            raise MeloError(f"{folder / name} exists and is not as MELO wrote it; move it or choose another folder.")
    for stale in untouched.difference(names):
        (folder / stale).unlink()
    paths = [(staging / name).replace(folder / name) for name in names]
    manifest.write_text(json.dumps({path.name: _stamp(path) for path in paths}), encoding="utf-8")
    return paths


def _stamp(path: Path) -> int:
    checksum = 0
    with path.open("rb") as stream:
        while block := stream.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return checksum
