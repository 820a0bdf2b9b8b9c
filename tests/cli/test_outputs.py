"""No command, and no save from Python, costs the user a file."""

import shutil
import subprocess
import sys

import pytest

import melo_core
from melo_core.api import rank
from melo_core.base.writing import new_files
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from melo_core.export import save_results
from melo_core.structure.files import StructureFile
from tests.cli.support import melo
from tests.models import refusal
from tests.reference import structure


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """A saved folder with two structures, as the current folder. It must come out of the test unchanged."""
    with new_files(tmp_path) as draft:
        shutil.copy(ADK_OPEN, draft / "a.pdb")
        shutil.copy(ADK_CLOSED, draft / "b.pdb")
    monkeypatch.chdir(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    yield tmp_path
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "command",
    [
        ["states", "a.pdb", "b.pdb", "--out", "."],
        ["states", ".", "--out", "."],
        ["states", ADK_OPEN, ADK_CLOSED, "--reference", "a.pdb", "--out", "."],
        ["compare", ADK_OPEN, "b.pdb", "--out", "."],
        ["morph", "a.pdb", "b.pdb", "--out", "absent/../a.pdb"],
        ["batch", "a.pdb", "--structures", ".", "--out", "a.pdb"],
    ],
)
def test_a_command_keeps_its_inputs(saved, capsys, command):
    status, _, err = melo(capsys, *command)
    assert (status, "is an input" in err) == (1, True)


def test_python_keeps_the_inputs_of_each_kind_of_result(saved):
    first, second = melo_core.read(ADK_OPEN), melo_core.read("b.pdb")
    series = melo_core.compare_states([first, "b.pdb"], jobs=1)
    for result in (melo_core.compare(first, second), series, rank(first, [("b", lambda: second)])):
        assert "is an input" in refusal(save_results, result, saved)


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("m.pdb", ["morph", ADK_OPEN, ADK_CLOSED, "--out", "m.pdb"]),
        ("r.csv", ["batch", "pairs.csv", "--structures", ".", "--out", "r.csv"]),
        ("violins.png", ["matrix", ADK_OPEN, ADK_CLOSED, "--out", "."]),
    ],
)
def test_a_command_keeps_a_read_only_file(tmp_path, monkeypatch, capsys, name, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).touch(0o444)
    status, _, err = melo(capsys, *command)
    assert (status, "read-only" in err, (tmp_path / name).read_bytes()) == (1, True, b"")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit")
def test_a_long_morph_needs_little_memory_and_a_full_disk_keeps_it(tmp_path):
    out = tmp_path / "m.cif"

    def morph_under(limit):
        command = [sys.executable, "-m", "melo_core", "morph", structure("2lao"), structure("1lst")]
        limited = ["sh", "-c", f'ulimit {limit}; exec "$@"', "sh", *command, "--frames", "500", "--out", out]
        return subprocess.run(limited, capture_output=True, text=True, check=False)

    assert morph_under("-v 900000").returncode == 0
    failed = morph_under("-f 1000")
    assert (failed.returncode, failed.stderr) == (1, f"melo: Cannot write {out}: File too large.\n")
    file = StructureFile.open(out)
    assert (len(file.atoms(500)), list(tmp_path.iterdir())) == (len(file.atoms(1)), [out])
