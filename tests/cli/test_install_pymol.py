import os
import sys
from importlib.util import find_spec

import pytest

from melo_core.cli import install_pymol
from tests.cli.support import melo, run

pytestmark = pytest.mark.skipif(find_spec("pymol") is None, reason="PyMOL is not installed")

MINE = b"print('mine' + ' ran')"  # both Python and a PyMOL command
ASK = "/print('has melo:', 'melo' in cmd.keyword)"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    for name in ("HOMEDRIVE", "HOMEPATH", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.chdir(tmp_path)
    return home


def pymol_says(**env):
    status, out, err = run("-cq", "-d", ASK, module="pymol", env=os.environ | env, errors="replace")
    assert status == 0
    assert "Traceback" not in out + err
    return out


def contents(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "files",
    [
        {},
        {".pymolrc": MINE},
        {".pymolrc.py": b"# coding: latin-1\r\n# caf\xe9\r\n" + MINE + b"\r\n"},
        {"pymolrc.pml": b"# mine\r\n" + MINE},
        {".config/pymol/pymolrc": MINE + b"\n"},
        {".pymolrc.bak": b"old", "pymolrc": b"hidden by the backup"},
    ],
    ids=lambda files: " ".join(files) or "none",
)
@pytest.mark.slow
def test_pymol_loads_melo_beside_the_users_own_file_until_undone(home, capsys, files):
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(content)
    before = contents(home)
    assert melo(capsys, "install-pymol")[0] == 0
    once = contents(home)
    assert all(once[path].startswith(content) for path, content in before.items())
    assert "already" in melo(capsys, "install-pymol")[1]
    assert contents(home) == once

    said = pymol_says()
    assert "has melo: True" in said
    assert ("mine ran" in said) == any(MINE in content for content in files.values())
    assert melo(capsys, "install-pymol", "--undo")[0] == 0
    assert {path: path.read_bytes() for path in once if path.exists()} == before


@pytest.mark.parametrize("name", [".pymolrc", ".pymolrc.py"])
@pytest.mark.slow
def test_pymol_starts_with_one_hint_after_melo_is_uninstalled(home, tmp_path, capsys, name):
    (home / name).write_bytes(MINE)
    melo(capsys, "install-pymol")
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['melo_pymol'] = None")
    said = pymol_says(PYTHONPATH=str(tmp_path))
    assert (said.count("MELO is not installed"), "mine ran" in said, "has melo: False" in said) == (1, True, True)


@pytest.mark.parametrize("name", [".pymolrc", "pymolrc.py"])
@pytest.mark.slow
def test_a_file_that_pymol_cannot_read_is_passed_over(home, capsys, name):
    (home / name).write_bytes(content := b"print('caf\xe9')\n")
    melo(capsys, "install-pymol")
    assert (home / name).read_bytes() == content
    assert "has melo: True" in run("-cq", "-d", ASK, module="pymol", errors="replace")[1]


@pytest.mark.parametrize("content", [b"", b"\n", b"x\r", b"# \xff\xfe\n\n", "x\r\n".encode("utf-16")])
def test_a_linked_file_stays_linked_and_is_restored_exactly(home, tmp_path, capsys, content):
    real = tmp_path / "dotfile"
    real.write_bytes(content)
    (home / ".pymolrc").symlink_to(real)
    melo(capsys, "install-pymol")
    assert b"import melo_pymol" in b"".join(contents(home).values())
    melo(capsys, "install-pymol", "--undo")
    assert contents(home) == {home / ".pymolrc": content}
    assert (home / ".pymolrc").is_symlink()


@pytest.mark.parametrize(("before", "after"), [(None, b"later\n"), (b"first", b"first\nlater\n")])
def test_undo_keeps_what_the_user_added_since(home, capsys, before, after):
    if before:
        (home / ".pymolrc").write_bytes(before)
    melo(capsys, "install-pymol")
    (file,) = home.iterdir()
    file.write_bytes(file.read_bytes() + b"later\n")
    melo(capsys, "install-pymol", "--undo")
    assert file.read_bytes() == after


def test_a_block_without_its_end_is_left_to_the_user(home, capsys):
    (home / ".pymolrc").write_text(text := f"{install_pymol.BEGIN}\nmine\n")
    for flags in ([], ["--undo"]):
        status, _, err = melo(capsys, "install-pymol", *flags)
        assert (status, "by hand" in err, (home / ".pymolrc").read_text()) == (1, True, text)


def test_a_file_in_the_working_folder_is_named_and_untouched(tmp_path, capsys):
    (tmp_path / "pymolrc.pml").write_bytes(MINE)
    assert "reads pymolrc.pml instead" in melo(capsys, "install-pymol")[2]
    assert (tmp_path / "pymolrc.pml").read_bytes() == MINE


def test_a_python_without_pymol_changes_nothing(home, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "pymol", None)
    status, _, err = melo(capsys, "install-pymol")
    assert (status, "PyMOL's own Python" in err, contents(home)) == (1, True, {})
