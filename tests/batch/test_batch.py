"""Rows, and resuming. Tasks run in this process; test_batch_processes.py has the real workers."""

import json
import shutil
import tracemalloc
from itertools import combinations

import pytest

from melo_core.batch import dispatch, scoring, shelf, sources
from melo_core.batch.columns import Settings
from melo_core.batch.job import run_job
from melo_core.batch.pairs import Side, Sides
from melo_core.batch.scratch import Scratch
from melo_core.cli import bulk
from melo_core.dssp import table as description
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from melo_core.options import Options
from melo_core.report.spreadsheet import cell
from melo_core.results import comparison
from tests import reference
from tests.cli.support import atoms, batch_arguments, melo, rows_of, structures

PAIRS = [("open", "closed"), ("=1+1", "closed"), ("open", "absent"), ("closed", "open"), ("open", "closed")]


class InProcess:
    def __init__(self, jobs=None):
        self.tasks = []
        self.submit, self.close = self.tasks.append, scoring.release_structures

    def capacity(self):
        return 1

    def collect(self):
        task = self.tasks.pop()
        return [(task, scoring.score_task(task))]


@pytest.fixture(autouse=True)
def in_process(monkeypatch):
    monkeypatch.setattr(bulk, "LocalWorkers", InProcess)


@pytest.fixture
def batch(tmp_path, capsys):
    structures(tmp_path / "structures", "=1+1")
    return lambda pairs, *flags: melo(capsys, *batch_arguments(tmp_path, pairs), *flags)


@pytest.fixture
def table(tmp_path):
    return tmp_path / "results.csv"


def calls_of(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given, **named: calls.append(given) or real(*given, **named))
    return calls


def assert_same_scores(row, record):
    same = "melo vss sps quadrant vss_unwrapped pairs identity coverage_a alignment context rmsd tm_score lddt"
    assert {key: row[key] for key in same.split()} == {key: cell(record[key]) for key in same.split()}
    assert row["mammoth_minus_ln_p"] == cell(record["mammoth"]["minus_ln_p"])
    assert row["max_shift"] == cell(max(segment["shift"] for segment in record["segments"]))


@pytest.mark.parametrize("options", [[], ["--align", "structure", "--context", "selection"], ["--repair"]])
def test_batch_equals_compare(batch, table, tmp_path, capsys, options):
    if "--repair" in options:
        pytest.importorskip("pdbfixer")
    clipped = tmp_path / "structures" / "clipped.pdb"
    clipped.write_text("".join(line for line in atoms(ADK_OPEN).splitlines(True) if " NZ  LYS A  13" not in line))
    assert batch([("clipped", "closed")], "--classic", "--mammoth", "--segments", *options)[0] == 0
    record = json.loads(melo(capsys, "compare", clipped, ADK_CLOSED, "--json", *options)[1])
    assert_same_scores(*rows_of(table), record)


def test_the_authors_example_equals_compare(tmp_path, table, capsys):
    (tmp_path / "list.csv").write_text("protein1;protein2;chain1;chain2\n6BYY,6BZ1,A;B,A;B\n6byy,6bz1,a;b,a;b\n")
    files = ["batch", tmp_path / "list.csv", "--structures", reference.shared("structures"), "--out", table]
    assert melo(capsys, *files, "--classic", "--mammoth", "--segments")[0] == 0
    single = ["compare", *map(reference.structure, ["6byy", "6bz1"]), "--chains-a", "A,B", "--chains-b", "A,B"]
    record = json.loads(melo(capsys, *single, "--json")[1])
    upper, lower = rows_of(table)
    assert_same_scores(upper, record)
    assert_same_scores(lower, record)


def test_costly_scores_wait_to_be_asked_for(batch, table, monkeypatch):
    calls = [calls_of(monkeypatch, comparison, name) for name in ("align", "find_segments")]
    calls.append(calls_of(monkeypatch, comparison.classic, "tm_score"))
    assert batch([("open", "closed")])[0] == 0
    assert calls == [[], [], []]
    assert not {"rmsd", "mammoth_p", "max_shift"} & set(rows_of(table)[0])


def test_bad_pairs_become_rows_and_set_the_status(batch, table, tmp_path):
    (tmp_path / "structures" / "empty.pdb").touch()
    (tmp_path / "structures" / "trace.pdb").write_text(atoms(ADK_OPEN, "CA") + "END\n")
    status, out, err = batch([*PAIRS, ("empty", "open"), ("open", "closed", "Z"), ("trace", "closed"), ("x\ny", "")])
    rows = rows_of(table)
    assert (status, "5 scored, 4 failed" in out, "absent" in err) == (1, True, True)
    assert [row["number"] for row in rows if row["error"]] == ["3", "6", "7", "9"]
    assert all(bool(row["melo"]) != bool(row["error"]) and row["format"] == "1" for row in rows)
    assert (rows[1]["a"], rows[1]["file_a"]) == ("'=1+1", "'=1+1.pdb")
    assert (rows[7]["vss"], rows[7]["melo"]) == ("", rows[0]["sps"])
    assert table.read_bytes().count(b"\n") == 1 + len(rows)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["list.csv", "results.csv", "structures"]


def test_a_table_cut_anywhere_is_completed(batch, table, monkeypatch):
    batch(PAIRS)
    whole = table.read_bytes()
    ends = [place + 1 for place, byte in enumerate(whole) if byte == ord("\n")]
    scored = calls_of(monkeypatch, scoring, "score_pair")
    for length in (0, 9, ends[0] - 1, ends[0], ends[2] + 30, ends[3] - 1, ends[4], len(whole) - 1, len(whole)):
        table.write_bytes(whole[:length])
        scored.clear()
        assert batch(PAIRS)[0] == 1
        assert table.read_bytes() == whole
        assert len(scored) == sum(end > length for end in ends[1:])


def test_new_pairs_and_mended_failures_are_scored_and_no_others(batch, table, tmp_path, monkeypatch):
    batch(PAIRS)
    shutil.copy(ADK_CLOSED, tmp_path / "structures" / "absent.pdb")
    scored = calls_of(monkeypatch, scoring, "score_pair")
    longer = [("closed", "closed"), *PAIRS]
    assert batch(longer)[0] == 0
    assert [call[0].number for call in scored] == [1, 4]
    rows = sorted(rows_of(table), key=lambda row: int(row["number"]))
    assert [(row["a"].lstrip("'"), row["b"]) for row in rows] == longer


def test_an_unexpected_error_spoils_one_row_until_the_next_run(batch, table, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(scoring, "compare", lambda *_, **__: 1 / 0)
        assert "ZeroDivisionError" in batch(PAIRS[:1])[2]
    assert batch(PAIRS[:1])[0] == 0
    assert len(rows_of(table)) == 1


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


def test_a_foreign_line_in_the_table_is_not_dropped(batch, table):
    batch(PAIRS)
    table.write_bytes(before := table.read_bytes() + b"my remark\n")
    assert "Line 7" in batch(PAIRS)[2]
    assert table.read_bytes() == before


@pytest.mark.parametrize("has_disk", [True, False])
def test_a_structure_that_left_memory_comes_back_from_disk(tmp_path, monkeypatch, has_disk):
    folder = structures(tmp_path / "structures", "c", "d")
    sides = [Sides().of(path.stem, sources.Source(path)) for path in sorted(folder.iterdir())]
    small = shelf.Shelf(Scratch(tmp_path / ("." if has_disk else "unseen"), reserve=0), repair=False, most_atoms=1)
    reads, described = calls_of(monkeypatch, sources.Reader, "read"), calls_of(monkeypatch, description, "_describe")
    for pair in combinations(sides, 2):
        with small.lend(*pair) as proteins:
            assert scoring.compare(*proteins).vss is not None
    assert len(reads) == len(described)
    assert len(reads) == len(sides) if has_disk else len(reads) > len(sides)


def test_memory_is_flat_in_the_number_of_pairs(tmp_path, monkeypatch):
    monkeypatch.setattr(dispatch, "MOST_PAIRS_PER_TASK", 32)
    sides = [Side(f"s{number}", error="absent") for number in range(30)]

    def peak(count):
        pairs = ((sides[number % 30], sides[number % 29]) for number in range(count))
        tracemalloc.start()
        try:
            assert run_job(pairs, Settings(Options()), tmp_path / f"{count}.csv", InProcess).done == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(10)
    first_runs, resumes = ([peak(count) for count in (600, 6000)] for _ in range(2))
    for few, many in (first_runs, resumes):
        assert many - few < 8 * 5400  # less than a pointer for each further pair
