"""Rows, and resuming. Tasks run in this process; test_workers.py has the real workers."""

import json
import os
import shutil
import sys
import tracemalloc
from itertools import combinations
from types import SimpleNamespace

import pytest

import melo_core
from melo_core.base.options import Options
from melo_core.batch import job, scoring, sources
from melo_core.batch.cache import Scratch, StructureCache, scratch_beside
from melo_core.batch.rows import EXTRAS, Settings
from melo_core.batch.sources import Input, Inputs
from melo_core.cli.batch import EXTRA_COLUMNS
from melo_core.dssp.table import DsspLayout
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from melo_core.report.spreadsheet import cell
from tests import reference
from tests.batch.support import InProcess, short_structures
from tests.cli.support import atoms, batch_arguments, melo, rows_of, structures

pytestmark = pytest.mark.usefixtures("in_process")

PAIRS = [("open", "closed"), ("=1+1", "closed"), ("open", "absent"), ("closed", "open"), ("open", "closed")]


@pytest.fixture
def batch(tmp_path, capsys):
    short_structures(tmp_path / "structures", "=1+1")
    return lambda pairs, *flags: melo(capsys, *batch_arguments(tmp_path, pairs), *flags)


@pytest.fixture
def table(tmp_path):
    return tmp_path / "results.csv"


def calls_of(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given, **named: calls.append(given) or real(*given, **named))
    return calls


def assert_same_scores(row, record):
    same = "melo vss sps quadrant vss_unwrapped pairs identity coverage_a alignment context"
    same += " changed headline rmsd tm_score lddt"
    assert {key: row[key] for key in same.split()} == {key: cell(record[key]) for key in same.split()}
    assert row["mammoth_minus_ln_p"] == cell(record["mammoth"]["minus_ln_p"])
    assert row["max_shift"] == cell(max(segment["shift"] for segment in record["segments"]))


@pytest.mark.parametrize(
    "options",
    [[], ["--align", "structure", "--context", "selection"], pytest.param(["--repair"], marks=pytest.mark.slow)],
)
def test_batch_equals_compare(batch, table, tmp_path, capsys, options):
    if "--repair" in options:
        pytest.importorskip("pdbfixer")
    structures(tmp_path / "structures")
    clipped = tmp_path / "structures" / "clipped.pdb"
    clipped.write_text("".join(line for line in atoms(ADK_OPEN).splitlines(True) if " NZ  LYS A  13" not in line))
    assert batch([("clipped", "closed")], "--findings", "--classic", "--mammoth", "--segments", *options)[0] == 0
    record = json.loads(melo(capsys, "compare", clipped, ADK_CLOSED, "--json", *options)[1])
    assert_same_scores(*rows_of(table), record)


def test_the_authors_example_equals_compare(tmp_path, table, capsys):
    (tmp_path / "list.csv").write_text("protein1;protein2;chain1;chain2\n6BYY,6BZ1,A;B,A;B\n6byy,6bz1,a;b,a;b\n")
    files = ["batch", tmp_path / "list.csv", "--structures", reference.shared("structures"), "--out", table]
    assert melo(capsys, *files, "--findings", "--classic", "--mammoth", "--segments")[0] == 0
    single = ["compare", *map(reference.structure, ["6byy", "6bz1"]), "--chains-a", "A,B", "--chains-b", "A,B"]
    record = json.loads(melo(capsys, *single, "--json")[1])
    upper, lower = rows_of(table)
    assert_same_scores(upper, record)
    assert_same_scores(lower, record)


def test_costly_scores_wait_to_be_asked_for(batch, table, monkeypatch):
    result = scoring.analyse(melo_core.read(ADK_OPEN), melo_core.read(ADK_CLOSED), Options())
    monkeypatch.setattr(scoring, "analyse", lambda *_: result)
    assert batch([("open", "closed")], "--align", "structure")[0] == 0  # conformers would need no analysis at all
    costly = {"chains", "segments", "tm_score", "findings"}
    assert costly & set(vars(result)) == set()
    assert "sps" in vars(result)
    for name in costly:
        assert getattr(result, name) is vars(result)[name]
    assert not {"rmsd", "mammoth_p", "max_shift"} & set(rows_of(table)[0])


def test_bad_pairs_become_rows_and_set_the_status(batch, table, tmp_path):
    (tmp_path / "structures" / "empty.pdb").touch()
    (tmp_path / "structures" / "trace.pdb").write_text(atoms(tmp_path / "structures" / "open.pdb", "CA") + "END\n")
    status, out, err = batch([*PAIRS, ("empty", "open"), ("open", "closed", "Z"), ("trace", "closed"), ("x\ny", "")])
    rows = rows_of(table)
    assert (status, "5 scored, 4 failed" in out, "absent" in err) == (1, True, True)
    assert [row["number"] for row in rows if row["error"]] == ["3", "6", "7", "9"]
    assert all(bool(row["melo"]) != bool(row["error"]) and row["format"] == "2" for row in rows)
    assert (rows[1]["a"], rows[1]["file_a"]) == ("'=1+1", "'=1+1.pdb")
    assert (rows[7]["vss"], rows[7]["melo"]) == ("", rows[0]["sps"])
    assert table.read_bytes().count(b"\n") == 1 + len(rows)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["list.csv", "results.csv", "structures"]


def test_a_table_cut_anywhere_is_completed(batch, table, monkeypatch):
    batch(PAIRS)
    whole = table.read_bytes()
    ends = [place + 1 for place, byte in enumerate(whole) if byte == ord("\n")]
    scored = calls_of(monkeypatch, Settings, "row")
    for length in (0, 9, ends[0] - 1, ends[0], ends[2] + 30, ends[3] - 1, ends[4], len(whole) - 1, len(whole)):
        table.write_bytes(whole[:length])
        scored.clear()
        assert batch(PAIRS)[0] == 1
        assert table.read_bytes() == whole
        assert len(scored) == sum(end > length for end in ends[1:])


def test_new_pairs_and_mended_failures_are_scored_and_no_others(batch, table, tmp_path, monkeypatch):
    batch(PAIRS)
    shutil.copy(ADK_CLOSED, tmp_path / "structures" / "absent.pdb")
    scored = calls_of(monkeypatch, Settings, "row")
    longer = [("closed", "closed"), *PAIRS]
    assert batch(longer)[0] == 0
    assert [call[1].number for call in scored] == [1, 4]
    rows = sorted(rows_of(table), key=lambda row: int(row["number"]))
    assert [(row["a"].lstrip("'"), row["b"]) for row in rows] == longer


def test_an_unexpected_error_spoils_one_row_until_the_next_run(batch, table, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("melo_core.scores.vss_terms", lambda *_: 1 / 0)
        assert "ZeroDivisionError" in batch(PAIRS[:1])[2]
    assert batch(PAIRS[:1])[0] == 0
    assert len(rows_of(table)) == 1


def test_a_pair_that_lacked_a_package_is_scored_once_that_is_installed(batch, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "tmtools", None)
        assert "tmtools" in batch(PAIRS[:1], "--align", "structure")[2]
    assert batch(PAIRS[:1], "--align", "structure")[0] == 0


@pytest.mark.parametrize(
    ("pairs", "flags", "cause"),
    [
        (PAIRS, ["--align", "structure"], "other options"),
        (PAIRS, ["--context", "object"], "other options"),
        (PAIRS, ["--repair"], "other options"),
        (PAIRS, ["--mammoth"], "other options"),
        (PAIRS[:-1], [], "other input"),
        ([(*pair, "A", "A") for pair in PAIRS], [], "other input"),
    ],
)
def test_another_job_is_not_mixed_in(batch, table, pairs, flags, cause):
    batch(PAIRS)
    table.write_bytes(before := table.read_bytes() + b"6,half")
    status, _, err = batch(pairs, *flags)
    assert (status, cause in err, table.read_bytes()) == (1, True, before)


def test_a_run_that_wrote_no_row_binds_no_options(batch, table):
    batch(PAIRS)
    table.write_bytes(table.read_bytes().splitlines(keepends=True)[0])
    assert batch(PAIRS[:1], "--classic")[0] == 0
    assert rows_of(table)[0]["rmsd"]


def test_a_changed_file_is_refused_and_a_moved_folder_is_not(batch, tmp_path):
    batch(PAIRS[:2])
    moved = (tmp_path / "structures").rename(tmp_path / "moved")
    assert "2 from an earlier run" in batch(PAIRS[:2], "--structures", moved)[1]
    shutil.copy(ADK_OPEN, moved / "closed.pdb")
    assert "files has changed" in batch(PAIRS[:2], "--structures", moved)[2]


@pytest.mark.parametrize("content", [b"my thesis", b"a,b,melo,vss,sps,quadrant,error\n", b"\xff\0\r\x01\n", b"\nnotes"])
def test_an_unrelated_file_is_left_alone(batch, table, content):
    table.write_bytes(content)
    status, _, err = batch(PAIRS)
    assert (status, "left alone" in err, table.read_bytes()) == (1, True, content)


def test_a_refusal_after_renumbered_rows_leaves_the_table_untouched(batch, table):
    batch(PAIRS)
    before = table.read_bytes()
    status, _, err = batch([("open", "open"), *PAIRS[:-1]])
    assert (status, "other input" in err, table.read_bytes()) == (1, True, before)


def test_a_foreign_line_in_the_table_is_not_dropped(batch, table):
    batch(PAIRS)
    table.write_bytes(before := table.read_bytes() + b"my remark\n")
    assert "Line 7" in batch(PAIRS)[2]
    assert table.read_bytes() == before


@pytest.mark.parametrize("has_disk", [True, False])
def test_a_structure_that_left_memory_comes_back_from_disk(tmp_path, monkeypatch, has_disk):
    folder = short_structures(tmp_path / "structures", "c", "d")
    inputs = [Inputs().of(path.stem, sources.Source(path)) for path in sorted(folder.iterdir())]
    small = StructureCache(Scratch(tmp_path / ("." if has_disk else "unseen"), reserve=0), repair=False, most_atoms=1)
    reads, described = calls_of(monkeypatch, sources.Reader, "read"), calls_of(monkeypatch, DsspLayout, "of")
    for pair in combinations(inputs, 2):
        with small.get(*pair) as proteins:
            assert melo_core.compare(*proteins).vss is not None
    assert len(reads) == len(described)
    assert len(reads) == len(inputs) if has_disk else len(reads) > len(inputs)


@pytest.mark.slow
def test_memory_is_flat_in_the_number_of_pairs(tmp_path, monkeypatch):
    monkeypatch.setattr(scoring, "MOST_PAIRS_PER_TASK", 32)
    inputs = [Input(f"s{number}", error="absent") for number in range(30)]

    def peak(count):
        pairs = ((inputs[number % 30], inputs[number % 29]) for number in range(count))
        tracemalloc.start()
        try:
            assert job.run_job(pairs, Settings(Options()), tmp_path / f"{count}.csv", InProcess, print).done == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(30 * 29)  # fills the bounded cache of texts
    first_runs, resumes = ([peak(count) for count in (300, 3000)] for _ in range(2))
    for few, many in (first_runs, resumes):
        assert many - few < 8 * 2700  # less than a pointer for each further pair


def test_every_group_of_columns_has_its_option():
    assert list(EXTRA_COLUMNS) == list(EXTRAS)


def before_pair(monkeypatch, number, action):
    """Do something once, in mid-run, where each pair is a task of its own."""
    monkeypatch.setattr(scoring, "MOST_PAIRS_PER_TASK", 1)
    real, waiting = scoring.Scoring.do, [action]

    def do(work, pairs, structures):
        if pairs[0].number == number and waiting:
            waiting.pop()()
        return real(work, pairs, structures)

    monkeypatch.setattr(scoring.Scoring, "do", do)


def replace_with(path, content):
    """As an editor saves."""
    path.with_suffix(".new").write_bytes(content)
    path.with_suffix(".new").replace(path)


def first_lines(path, count):
    return b"".join(path.read_bytes().splitlines(keepends=True)[:count])


@pytest.mark.skipif(os.name == "nt", reason="Windows lets nobody replace an open file")
@pytest.mark.parametrize("number", [4, 5], ids=["in mid-run", "before the last row"])
@pytest.mark.parametrize(
    "change",
    [
        lambda path: replace_with(path, path.read_bytes()),
        lambda path: replace_with(path, first_lines(path, 2)),
        lambda path: path.write_bytes(first_lines(path, 3).rstrip()),
        lambda path: path.unlink(),
    ],
    ids=["saved as it is", "saved from an old copy", "cut in place", "removed"],
)
def test_a_table_that_is_replaced_during_a_run_still_gets_every_row(batch, table, monkeypatch, change, number):
    before_pair(monkeypatch, number, lambda: change(table))
    status, out, err = batch([("open", "closed")] * 5)
    assert (status, "results.csv: 5 scored" in out, "Another program has changed" in err) == (0, True, True)
    assert [row["number"] for row in rows_of(table) if row["melo"]] == list("12345")


def test_a_table_that_becomes_another_file_during_a_run_is_left_alone(batch, table, monkeypatch):
    before_pair(monkeypatch, 2, lambda: table.write_text("my notes\n"))
    status, out, err = batch(PAIRS)
    assert (status, out, "left alone" in err, table.read_text()) == (1, "", True, "my notes\n")


@pytest.mark.parametrize("while_reading", [False, True])
def test_an_input_that_changes_during_a_run_is_not_scored_under_its_old_digest(
    batch, table, tmp_path, monkeypatch, while_reading
):
    late, pairs = tmp_path / "structures" / "=1+1.pdb", PAIRS[:2]
    with monkeypatch.context() as patch:

        def change_then_read(reader, source, read=sources.Reader.read):
            shutil.copy(ADK_CLOSED, late)
            return read(reader, source)

        if while_reading:
            before_pair(patch, 2, lambda: patch.setattr(sources.Reader, "read", change_then_read))
        else:
            before_pair(patch, 2, lambda: shutil.copy(ADK_CLOSED, late))
        assert batch(pairs)[0] == 1
    assert [(bool(row["melo"]), "changed during" in row["error"]) for row in rows_of(table)] == [(1, 0), (0, 1)]
    shutil.copy(late.with_name("open.pdb"), late)
    assert batch(pairs)[0] == 0
    first, second = rows_of(table)
    assert first["melo"] == second["melo"]


@pytest.mark.parametrize(("spare", "is_cached"), [(0, False), (2**30, True)])
def test_scratch_files_leave_the_disk_to_the_table(batch, table, tmp_path, monkeypatch, spare, is_cached):
    def scratch_bytes():
        return sum(file.stat().st_size for file in tmp_path.glob(".*scratch*/**/*") if file.is_file())

    room, seen = 3 * 2**20 + spare, []
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=room - scratch_bytes()))
    before_pair(monkeypatch, 5, lambda: seen.append(scratch_bytes()))
    batch(PAIRS)
    assert (len(rows_of(table)), seen[0] > 0) == (5, is_cached)


def test_the_room_for_a_large_table_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**9))
    with scratch_beside(tmp_path / "t.csv", 3_000_000) as scratch:  # 750 MB of the shortest rows
        assert not scratch.has_room()


def test_resuming_after_a_kill_needs_no_room_for_a_copy(batch, table, monkeypatch):
    batch(PAIRS)
    table.write_bytes((whole := table.read_bytes())[:-20])
    monkeypatch.setattr("melo_core.batch.table.new_file", lambda _: pytest.fail("copied"))
    batch(PAIRS)
    assert table.read_bytes() == whole


RELEASED_TABLE = reference.ROOT / "tests" / "stored" / "format1_batch.csv"
RELEASED_PAIRS = [("open", "closed"), ("closed", "open", "A", "A"), ("open", "absent")]


def test_a_table_of_another_version_is_refused_untouched_and_serves_as_a_list(batch, table, tmp_path, capsys):
    structures(tmp_path / "structures")
    table.write_bytes(before := RELEASED_TABLE.read_bytes().replace(b"melo=0.1.0", b"melo=0.0.9"))
    status, _, err = batch(RELEASED_PAIRS, "--classic")
    assert (status, "made by melo 0.0.9" in err, table.read_bytes()) == (1, True, before)

    anew = tmp_path / "anew.csv"
    melo(capsys, "batch", RELEASED_TABLE, "--structures", tmp_path / "structures", "--out", anew, "--classic")
    for then, now in zip(rows_of(RELEASED_TABLE), rows_of(anew), strict=True):
        assert then | {"options": "", "format": "2", "unrelated": "" if then["error"] else "False"} == now | {
            "options": ""
        }


def test_a_table_of_format_1_resumes_under_its_own_version(batch, table, tmp_path):
    structures(tmp_path / "structures")
    table.write_bytes(before := RELEASED_TABLE.read_bytes().replace(b"0.1.0", melo_core.__version__.encode()))
    assert "3 from an earlier run" in batch([*RELEASED_PAIRS, ("open", "open")], "--classic")[1]
    assert table.read_bytes().startswith(before)
    assert len(rows_of(table)) == 4


def test_unrelated_folds_are_told_from_changed_ones(batch, table, tmp_path):
    for entry in ("1ubq", "1mbn", "1lst", "2lao"):
        shutil.copy(reference.structure(entry), tmp_path / "structures")
    batch([("1ubq", "1mbn"), ("1lst", "2lao")], "--findings")
    assert [(row["changed"], row["unrelated"]) for row in rows_of(table)] == [("True", "True"), ("True", "False")]
