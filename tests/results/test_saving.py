"""Results read back whole, without being computed again, also those of earlier releases."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

import melo_core
from melo_core import coloring, scores
from melo_core.analysis import measurements
from melo_core.api import from_record
from melo_core.report import as_text, comparison_report
from melo_core.store.packing import Unpacker
from tests.models import adk, clean, compared, labelled, moved, refusal

STORED = Path(__file__).parents[1] / "stored"


def saved(record, folder):
    (folder / "result.json").write_text(json.dumps(record, allow_nan=False))
    return folder


def with_copies():
    return compared(*(labelled([adk(state), moved(adk(state), shift=(120, 0, 0))]) for state in ("open", "closed")))


@pytest.mark.parametrize("make", [clean, with_copies, lambda: compared(adk(), adk("closed"), fit="S1")])
def test_a_comparison_reads_back_whole_and_nothing_is_computed(make, tmp_path, monkeypatch):
    result = make()
    record, report = result.to_dict(), as_text(comparison_report(result))
    colors = {by: coloring.pair_colors(result, coloring.Coloring(by))[0] for by in ("sps", "c", "lddt", "segments")}
    for module, names in ((measurements, ("describe", "find_segments", "align")), (scores, ("residue_sps", "lddt"))):
        for name in names:
            monkeypatch.delattr(module, name)
    monkeypatch.setattr("melo_core.analysis.comparison.chemistry.PairedAtoms", None)
    loaded = melo_core.load(saved(record, tmp_path))
    assert loaded.to_dict() == record
    assert as_text(comparison_report(loaded)) == report
    assert len(loaded.copies) == len(result.copies)
    for ours, theirs in zip((loaded, *loaded.copies), (result, *result.copies), strict=True):
        for name in ("ca_a", "ca_b", "displacement", "segment_of"):
            np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name))
        np.testing.assert_array_equal(ours.mammoth.core_a, theirs.mammoth.core_a)
    np.testing.assert_array_equal(loaded.view, result.view)
    for by, expected in colors.items():
        np.testing.assert_array_equal(coloring.pair_colors(loaded, coloring.Coloring(by))[0], expected)


def test_what_an_earlier_release_computed_stands(tmp_path):
    record = clean().to_dict() | {"melo": 0.123, "headline": "Something else.", "changed": False}
    record["mammoth"]["minus_ln_p"] = 3.0
    loaded = melo_core.load(saved(record, tmp_path) / "result.json")
    assert (loaded.melo, loaded.headline, loaded.changed, loaded.mammoth.minus_ln_p) == (
        0.123,
        "Something else.",
        False,
        3,
    )


def test_a_comparison_of_format_1_opens_as_it_is():
    loaded = melo_core.load(STORED / "format1_comparison")
    assert loaded.to_dict() == json.loads((STORED / "format1_comparison" / "result.json").read_text())
    numbers = (loaded.melo, loaded.vss, loaded.rmsd, loaded.mammoth.minus_ln_p, loaded.segments[1].rotation_deg)
    assert numbers == pytest.approx((0.7732375, 0.1617347, 7.5080851, 13.8709052, 51.7724311), abs=1e-6)
    assert loaded.copies[0].melo == pytest.approx(0.773, abs=0.001)
    assert len(loaded.residue_sps) == len(loaded.labels_a) == loaded.pairs == 170
    assert "MELO-score 0.773" in as_text(comparison_report(loaded))
    assert loaded.changed is None
    assert "no coordinates" in refusal(lambda: loaded.ca_a)


def stored(name):
    return from_record(json.loads(gzip.decompress((STORED / f"{name}.json.gz").read_bytes())), Unpacker())


def test_a_comparison_of_format_2_opens_whole():
    """The example, with a made-up ligand in the second structure."""
    loaded = stored("format2_comparison")
    assert loaded.headline == "A:117-164 turns 51° and A:31-67 turns 43° against the rest."
    assert (loaded.melo, loaded.segments[1].rotation_deg) == pytest.approx((0.7033509, 51.0340871))
    assert (len(loaded.contacts), len(loaded.side_chains), loaded.ligands[0].pocket_change) == (32, 72, "closes")
    assert scores.rescale_score(scores.residue_sps(loaded.ca_a, loaded.ca_b).mean()) == pytest.approx(loaded.sps)
    assert "LIG (A:301)" in as_text(comparison_report(loaded))


def test_a_series_of_format_2_opens_whole():
    series = stored("format2_series")
    assert [frame.cluster for frame in series.frames] == [1, 2]
    assert series.frames[1].melo == series.comparisons[0].melo == pytest.approx(0.7033509)


@pytest.mark.parametrize("name", ["format1_series", "format1_series.json"])
def test_a_series_of_format_1_opens(name):
    series = melo_core.load(STORED / name)
    assert [frame.name for frame in series.frames] == ["adk_open", "adk_closed"]
    assert (series.frames[0].melo, series.frames[0].vss) == pytest.approx((0.703351, 0.158606), abs=1e-6)


def test_a_ranking_of_format_1_opens():
    (entry,) = melo_core.load(STORED / "format1_ranking.json").entries
    assert (entry.mammoth.matched, entry.mammoth.minus_ln_p) == (161, pytest.approx(17.9810348))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "No such file"),
        ("", "not a result"),
        ("[1]", "not a result"),
        ('{"format": 2}', "not a result"),
        ('{"format": 99}', "newer MELO"),
    ],
)
def test_what_is_no_result_is_refused_with_its_cause(tmp_path, text, cause):
    if text is not None:
        (tmp_path / "result.json").write_text(text)
    assert cause in refusal(melo_core.load, tmp_path)


def stored_record(name):
    return json.loads(gzip.decompress((STORED / f"format2_{name}.json.gz").read_bytes()))


def in_format(number, name):
    record = stored_record(name)
    return record if number == 2 else from_record(record, Unpacker()).to_dict()


@pytest.mark.parametrize("number", [2, 3])
@pytest.mark.parametrize("name", ["comparison_ligands", "comparison_chains", "ranking", "series_files"])
def test_lists_that_were_sorted_by_hand_open_as_they_were_saved(name, number, tmp_path):
    record = in_format(number, name)
    lists = ["residues", "segments", "chains", "findings", "ligands", "contacts", "side_chains", "interfaces"]
    lists += ["mutation_sites", "models", "clusters"] + (["frames"] if number == 3 else [])
    turned = record | {key: record[key][::-1] for key in lists if key in record}
    assert turned != record
    assert melo_core.load(saved(turned, tmp_path)).to_dict() == in_format(3, name)


def test_members_of_format_2_that_were_sorted_by_hand_are_refused(tmp_path):
    record = stored_record("series_files")
    assert "another order" in refusal(melo_core.load, saved(record | {"frames": record["frames"][::-1]}, tmp_path))


@pytest.mark.parametrize("number", [2, 3])
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda record: record.update(melo="0.7"), "melo is not a number"),
        (lambda record: record["segments"][0].update(shift=[]), "segments/1/shift is not a number"),
        (lambda record: record["residues"][4].update(sps="high"), "residues/5/sps is not a number"),
        (lambda record: record["residues"].pop(), "other residues"),
        (lambda record: record["contacts"].pop(), "other contacts"),
        (lambda record: record.pop("headline"), "lacks headline"),
        (lambda record: record.update(stored=record["stored"][:-1]), "cannot be unpacked"),
        (lambda record: record.update(stored=record["stored"][:4000]), "cut short"),
    ],
)
def test_a_damaged_record_is_refused_with_the_place(damage, cause, number, tmp_path):
    record = in_format(number, "comparison")
    damage(record)
    assert cause in refusal(melo_core.load, saved(record, tmp_path))


@pytest.mark.parametrize("limit", ["MOST_TEXT_BYTES", "MOST_ARRAY_BYTES"])
def test_a_record_that_unpacks_past_the_limit_is_refused(limit, tmp_path, monkeypatch):
    monkeypatch.setattr(f"melo_core.store.packing.{limit}", 100_000)
    assert "more than the limit" in refusal(melo_core.load, saved(stored_record("comparison"), tmp_path))


def test_each_row_gives_the_fields_that_are_stored():
    result = from_record(stored_record("comparison_ligands"), Unpacker())
    for name in ("ligands", "contacts", "side_chains", "mutation_sites"):
        assert [row.to_dict() for row in getattr(result, name)] == result.to_dict()[name] != []
