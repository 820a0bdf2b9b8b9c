"""melo scan on a small archive whose families and states are known by construction, and asking it."""

import csv
import gzip
import json
from dataclasses import replace

import numpy as np
import pytest

import melo_core
from melo_core.batch import steps
from melo_core.batch.rows import Settings
from melo_core.pairing.identity import identity, likely_pairs
from tests.batch.support import InProcess
from tests.cli.support import finished, line_count, melo, run, started, wait_for
from tests.models import (
    adk,
    built,
    edited,
    joined,
    labelled,
    mmcif_text,
    molecule,
    moved,
    part,
    pdb_text,
    with_sequence,
)

TABLES = ("pairs.csv", "members.csv", "families.csv", "changes.csv")
HEADER = """\
TITLE     =A <b>TITLE</b>
DBREF  1ABC A    1   214  UNP    P69441   KAD_ECOLI        1    214
REMARK 200  PH                             : {}
"""
NAMES = ["ALA", "ARG", "ASN", "ASP", "GLU", "GLN", "ILE", "LEU", "LYS", "PHE", "SER", "THR", "TYR", "VAL"]


def noisy(atoms, seed):
    return replace(atoms, xyz=atoms.xyz + np.random.default_rng(seed).normal(0, 0.03, atoms.xyz.shape))


def other_protein():
    return with_sequence(part(adk(), 1, 80), np.random.default_rng(0).choice(NAMES, 214))


def write_archive(folder):
    """Three open and two closed kinases, a half of one, another protein twice in one file, and a bad file."""
    closed = adk("closed")
    ligand = molecule("INH", ["C1", "C2", "O3"], closed.xyz[(closed.number == 123) & (closed.name == "NH1")][0] + 2)
    texts = {
        "ab/pdb1abc.ent.gz": HEADER.format(5.0) + pdb_text(noisy(adk(), 0)),
        "ab/deeper/open.cif": mmcif_text(noisy(adk(), 1)),
        "mutant.pdb": pdb_text(edited(noisy(adk(), 2), adk().number == 102, residue_name="LYS")),
        "cd/pdb2cde.ent.gz": HEADER.format(8.0) + pdb_text(joined(noisy(closed, 3), ligand)),
        "cd/closed; one.pdb": pdb_text(joined(noisy(closed, 4), ligand)),
        "half.pdb": pdb_text(part(adk(), 1, 110)),
        "other.pdb": pdb_text(labelled([other_protein(), moved(other_protein(), shift=(60, 0, 0))])),
        "bad.pdb": "<html>",
        ".hidden/open.pdb": pdb_text(adk()),
    }
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(gzip.compress(text.encode()) if name.endswith("gz") else text.encode())
    return folder


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def tables(out):
    return {name: (out / name).read_bytes() for name in TABLES}


@pytest.fixture
def archive(tmp_path, monkeypatch):
    monkeypatch.setattr("melo_core.batch.scan.LocalWorkers", InProcess)
    return write_archive(tmp_path / "archive")


@pytest.fixture
def out(archive, tmp_path):
    melo_core.scan(archive, tmp_path / "scan")
    return tmp_path / "scan"


def test_chains_are_grouped_scored_and_explained(out):
    members = {row["member"]: row for row in rows_of(out / "members.csv")}
    assert {name: (row["family"], row["state"]) for name, row in members.items()} == {
        **dict.fromkeys(["pdb1abc", "open", "mutant"], ("1", "1")),
        **dict.fromkeys(["pdb2cde", "closed; one"], ("1", "2")),
        **dict.fromkeys(["other A", "other B"], ("2", "1")),
        "half": ("3", "1"),
        "bad": ("", ""),
    }
    assert "HTML" in members["bad"]["error"]
    assert (members["mutant"]["mutations"], members["pdb2cde"]["ligands"][:3]) == ("N102K", "INH")
    assert [members["pdb1abc"][name] for name in ("title", "accession", "ph")] == ["'=A <b>TITLE</b>", "P69441", "5"]

    pairs, files = rows_of(out / "pairs.csv"), {row["file"].rpartition("/")[2]: row["file"] for row in members.values()}
    assert [row["number"] for row in pairs] == [str(number) for number in range(1, 10 + 1 + 1)]
    for row in pairs:
        expected = melo_core.compare(
            *(melo_core.read(files[row[f"file_{side}"]], row[f"chains_{side}"]) for side in "ab")
        )
        assert [float(row[name]) for name in ("vss", "sps")] == pytest.approx([expected.vss, expected.sps], rel=1e-5)

    (change,) = rows_of(out / "changes.csv")
    assert "A:117-164 turns 5" in change["headline"]
    assert [change[name] for name in ("kind", "pairs", "over_threshold", "threshold_agrees")] == [
        "turn",
        "6",
        "6",
        "True",
    ]
    assert "ligand" in change["differs"]


def test_a_later_run_does_only_what_is_new_and_ends_as_a_fresh_one_would(archive, out, tmp_path, monkeypatch):
    done = []
    for owner, name in ((Settings, "row"), (steps.Describing, "result"), (steps.Explaining, "result")):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given, real=real: done.append(type(given[0])) or real(*given))
    before = tables(out)
    melo_core.scan(archive, out)
    assert (done, tables(out)) == ([], before)

    (archive / "mutant.pdb").write_text(pdb_text(noisy(adk("closed"), 7)))
    (archive / "added.pdb").write_text(pdb_text(noisy(adk(), 8)))
    (archive / "half.pdb").unlink()
    melo_core.scan(archive, out)
    assert [done.count(kind) for kind in (steps.Describing, Settings, steps.Explaining)] == [2, 4 + 5, 1]
    melo_core.scan(archive, tmp_path / "fresh")
    assert tables(out) == tables(tmp_path / "fresh")


@pytest.mark.parametrize("name", [*TABLES, "index.html"])
def test_a_file_of_the_users_is_left_alone_and_nothing_is_begun(archive, tmp_path, capsys, name):
    (folder := tmp_path / "own").mkdir()
    (folder / name).write_text("mine")
    status, _, error = melo(capsys, "scan", archive, "--out", folder)
    assert (status, name in error, error.count("\n")) == (1, True, 1)
    assert {path.name: path.read_text() for path in folder.iterdir()} == {name: "mine"}


def test_bad_input_names_its_cause(archive, tmp_path, capsys):
    (tmp_path / "empty").mkdir()
    for given, cause in (
        ([tmp_path / "empty"], "no PDB"),
        ([tmp_path / "absent"], "not exist"),
        ([archive, "--identity", 70], "share"),
    ):
        status, _, error = melo(capsys, "scan", *given, "--out", tmp_path / "scan")
        assert (status, cause in error, (tmp_path / "scan").exists()) == (1, True, False)


def test_an_archive_without_pairs_or_without_a_readable_file_still_gets_its_tables(archive, tmp_path, capsys):
    for name, status in (("half.pdb", 0), ("bad.pdb", 1)):
        assert melo(capsys, "scan", archive / name, "--out", tmp_path / name)[0] == status
        assert [len(rows_of(tmp_path / name / table)) for table in TABLES] == [0, 1, 1 - status, 0]


def test_tags_fusions_and_fragments_join_no_unrelated_proteins():
    random = np.random.default_rng(0)
    one, other = ("".join(random.choice(list("ACDEFGHIKLMNPQRSTVWY"), 150)) for _ in range(2))
    tag, distant = "MGSSHHHHHHSSGLVPRGSH", "".join("W" if random.random() < 0.25 else each for each in one)
    sequences = [tag + one, tag + other, one + other, one[:60], tag, distant, one]
    sure, doubtful = map(np.concatenate, zip(*likely_pairs(sequences, 0.7), strict=True))
    aligned = [pair for pair in doubtful.tolist() if identity(*(sequences[k] for k in pair)) >= 0.7]
    assert {(0, 6), (5, 6)} <= set(map(tuple, sure.tolist() + aligned)) <= {(0, 6), (5, 6), (0, 5)}


def test_a_new_structure_is_placed_or_called_new(out, tmp_path, capsys):
    (known,) = melo_core.look_up(built(noisy(adk("closed"), 20), "new"), out)
    assert (known.family, known.state, known.is_new) == (1, 2, False)
    (unknown,) = melo_core.look_up(built(with_sequence(adk(), np.random.default_rng(1).choice(NAMES, 214))), out)
    assert (unknown.family, "has no chain" in unknown.headline) == (None, True)

    atoms = noisy(adk(), 21)
    atoms.xyz[(atoms.number > 185) & (atoms.number < 200)] += [0, 0, 3]
    atoms.xyz[(atoms.number > 187) & (atoms.number < 198)] += [0, 0, 3]
    (tmp_path / "new.pdb").write_text(pdb_text(atoms))
    (answer,) = json.loads(melo(capsys, "lookup", tmp_path / "new.pdb", out, "--json")[1])["chains"]
    assert (answer["state"], answer["is_new"]) == (1, True)
    assert "has a new conformation" in answer["headline"] and "A:18" in answer["headline"]
    assert "no finished scan" in melo(capsys, "lookup", tmp_path / "new.pdb", tmp_path)[2]


@pytest.mark.slow
def test_a_kill_at_each_step_resumes_to_the_same_tables(archive, out, tmp_path):
    killed = tmp_path / "killed"
    for step in ("Reading", "Scoring", "Finding"):
        with started("scan", archive, "--out", killed, "--jobs", 2) as process:
            while not (line := process.stderr.readline()).startswith(step):
                assert line
            if step == "Scoring":
                wait_for(lambda: line_count(killed / "pairs.csv") > 1)
            process.kill()
            finished(process)
    assert run("scan", archive, "--out", killed, "--jobs", 2)[0] == 0
    assert tables(killed) == tables(out)
    assert sorted(path.name for path in killed.iterdir()) == sorted(path.name for path in out.iterdir())


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_tables(archive, out, tmp_path):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, processes=False, host="127.0.0.1", protocol="tcp", dashboard_address=None
    ) as cluster:
        melo_core.scan(archive, tmp_path / "cluster", scheduler=cluster.scheduler_address)
    assert tables(tmp_path / "cluster") == tables(out)
