"""Results that release 0.2 saved open with all that it showed of them. Neither they nor the record are written again.

The comparisons, from wwPDB entries:
- ligands: KRAS 6OIM and 6VJJ, with ligands gained, lost, kept and covalent, and with mutations.
- chains: caspase-1 2HBQ and 2FQQ, with two chains and their interface.
- fit: the backbones of 4AKE and 1AKE, with two copies each, and the lid held still.
- prediction: 1HHP with made-up pLDDT, and 1HVR without A:14-20, whose second chain has no partner.

The series of files is five structures of Ras, and the trajectory is a noisy morph of adenylate kinase's lid. The
ranking's target is 1UBQ, and one model is its mirror image. One member of the files and of the ranking is no protein.
The folders were saved from PyMOL, and are kept without their pictures, page, structures and matrix.
"""

import gzip
import json
import tarfile

import pytest

import melo_core
from tests import shown

RESULTS = [
    *(f"format2_comparison{name}.json.gz" for name in ("", "_ligands", "_chains", "_fit", "_prediction")),
    *(f"format2_series{name}.json.gz" for name in ("", "_files", "_trajectory")),
    "format2_ranking.json.gz",
]
FOLDERS = [f"format2_folder_{name}.tar.gz" for name in ("comparison", "series", "member", "ranking")]


def opened(text, folder):
    (folder / "saved.json").write_bytes(text)
    return melo_core.load(folder / "saved.json")


def unpacked(name):
    return gzip.decompress((shown.STORED / name).read_bytes())


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_opens_whole(name, tmp_path):
    result = opened(unpacked(name), tmp_path)
    assert shown.differences(shown.of_result(result), shown.recorded()[name]) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", RESULTS)
def test_it_stays_whole_when_it_is_saved_again(name, tmp_path):
    again = opened(json.dumps(opened(unpacked(name), tmp_path).to_dict()).encode(), tmp_path)
    assert shown.differences(shown.of_result(again), shown.recorded()[name]) == []


@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder_opens_whole_and_gives_the_tables_and_the_report_that_lie_in_it(name, tmp_path):
    with tarfile.open(shown.STORED / name) as archive:
        for file in archive:
            (tmp_path / file.name).write_bytes(archive.extractfile(file).read())
    found = {"result.json": shown.of_result(melo_core.load(tmp_path))}
    if (series := tmp_path / "states.json").exists():
        found[series.name] = shown.of_result(melo_core.load(series))
    assert shown.differences(found, shown.recorded()[name]) == []

    tables = {file: text for each in found.values() for file, text in each["tables"].items()}
    assert shown.differences(tables, shown.tables_in(tmp_path)) == []
    reports = "\n\n".join(each["full report"] for each in found.values())
    assert f"{reports}\n" == (tmp_path / "report.txt").read_text(encoding="utf-8")


def test_every_stored_file_of_format_2_is_in_the_record():
    assert {path.name for path in shown.STORED.glob("format2*")} == {*shown.recorded(), "format2_shown.json.gz"}


def test_a_departure_from_the_record_is_found_and_rounding_is_not():
    then = {"dashes": [["N", "O", 2.9]], "table": "a\n1\n", "key": "SPS"}
    assert shown.differences(then | {"dashes": [["N", "O", 2.9001]]}, then) == []
    assert shown.differences({"dashes": [["N", "O", 3.0]], "table": "a\n2\n"}, then) == [
        "/dashes/0/2: 3.0 was 2.9",
        "/table/1: '2' was '1'",
        "/key: '(absent)' was 'SPS'",
    ]
    assert shown.differences(then | {"dashes": []}, then) == ["/dashes: [] was [['N', 'O', 2.9]]"]
