"""melo install-pymol: a marked block in PyMOL's start-up file, and its removal."""

import ast
import os
import re
import sys
from argparse import Namespace
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from ..base.errors import MeloError
from .common import Commands, add_command, tell

# PyMOL takes the first folder with a match for one of these, and there only the first pattern that matches.
PATTERNS = (".pymolrc*", "pymolrc*")
_PYTHON_FILE = re.compile(r"\.(py|pym|PY|PYM)$")
_COMMAND_FILE = re.compile(r"(pymolrc|\.pml|\.PML)$")

BEGIN, END = "# >>> melo install-pymol >>>", "# <<< melo install-pymol <<<"
OUR_FILE = " (made this file)"
_MISSING = "MELO is not installed in this Python. Install it again, or delete the melo block from your pymolrc."
_PYTHON_LINES = ["try:", "    import melo_pymol", "except ImportError:", f"    print('{_MISSING}')"]
# One line of Python ("/") that PyMOL does not echo ("_ ").
_COMMAND_LINES = ['_ /exec("' + "\\n".join(_PYTHON_LINES) + '")']
# The line break before the block belongs to it, so that a file without a final one is restored exactly.
_BLOCK = re.compile(rf"(?ms)^{BEGIN}(?P<ours>{re.escape(OUR_FILE)})?(?P<eol>\r?\n).*?^{END}(\r?\n)?".encode())


def register(commands: Commands) -> None:
    parser = add_command(commands, "install-pymol", "Make PyMOL load MELO at every start.", _run)
    parser.add_argument("--undo", action="store_true", help="Take MELO out of PyMOL's start-up file again")


def _run(arguments: Namespace) -> int:
    if arguments.undo:
        _uninstall()
    else:
        _install()
    return 0


def _install() -> None:
    if find_spec("pymol") is None:
        raise MeloError(
            f"This Python ({sys.executable}) has no PyMOL. MELO must be installed into PyMOL's own Python; "
            "`print(sys.executable)` in PyMOL names it."
        )
    found = next((files for folder in _folders() if (files := _matches(folder))), [])
    if done := next((file for file in _scripts(found) if _find_block(file)), None):
        print(f"{done} already loads MELO.")
    else:
        file = next(filter(_takes_a_block, _scripts(found)), None) or _new_file(found)
        _add_block(file)
        print(f"PyMOL now loads MELO at every start, through {file}. To undo: melo install-pymol --undo")
    if (own := _matches(Path.cwd())) and not any(Path.cwd() == folder.resolve() for folder in _folders()):
        tell(f"PyMOL started in this folder reads {own[0].name} instead; add `import melo_pymol` to it.")


def _uninstall() -> None:
    files = [file for folder in _folders() for pattern in PATTERNS for file in sorted(folder.glob(pattern))]
    cleared = False
    for file in _scripts(files):
        while file.exists() and (block := _find_block(file)):
            _remove_block(file, block)
            print(f"Removed MELO from {file}.")
            cleared = True
    if not cleared:
        print("No start-up file of PyMOL has a melo block; nothing was changed.")


def _folders() -> list[Path]:
    """Where PyMOL looks after the folder that it is started in, in its order."""
    with suppress(ImportError):
        import pymol  # noqa: F401 (sets PYMOL_PATH)
    env = os.environ
    folders = [
        env.get("HOME"),
        env.get("HOMEDRIVE", "") + env.get("HOMEPATH", ""),
        env.get("PYMOL_PATH"),
        Path(env.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "pymol",
    ]
    return [Path(folder) for folder in folders if folder]


def _matches(folder: Path) -> list[Path]:
    return next((files for pattern in PATTERNS if (files := sorted(folder.glob(pattern)))), [])


def _scripts(files: list[Path]) -> list[Path]:
    """Those that PyMOL runs, Python first. Others, such as .pymolrc.bak, only keep it from looking further."""
    return [
        file for kind in (_PYTHON_FILE, _COMMAND_FILE) for file in files if kind.search(file.name) and file.is_file()
    ]


def _takes_a_block(file: Path) -> bool:
    """Whether we can write to it, and PyMOL can read it to its end."""
    content = file.read_bytes()
    try:
        ast.parse(content) if _PYTHON_FILE.search(file.name) else content.decode("utf-8")
    except (SyntaxError, ValueError):
        return False
    return os.access(file, os.W_OK)


def _new_file(found: list[Path]) -> Path:
    """Beside those that PyMOL finds, and of their pattern, since any other would hide them."""
    if found:
        folder, is_hidden = found[0].parent, found[0].name.startswith(".")
    else:
        home = os.environ.get("HOME") or os.environ.get("HOMEDRIVE", "") + os.environ.get("HOMEPATH", "")
        if not home:
            raise MeloError("HOME is not set, so PyMOL would find no start-up file; set it first.")
        folder, is_hidden = Path(home), os.name != "nt"
    dot = "." if is_hidden else ""
    usual = folder / f"{dot}pymolrc.py"
    return folder / f"{dot}pymolrc_melo.py" if os.path.lexists(usual) else usual


def _find_block(file: Path) -> re.Match[bytes] | None:
    content = file.read_bytes()
    blocks = list(_BLOCK.finditer(content))
    if content.count(BEGIN.encode()) != len(blocks):
        raise MeloError(f"The melo block in {file} has been edited; delete it by hand, from the line {BEGIN} on.")
    return blocks[0] if blocks else None


def _add_block(file: Path) -> None:
    is_new = not file.exists()
    eol = "\r\n" if not is_new and b"\r\n" in file.read_bytes() else "\n"
    code = _PYTHON_LINES if _PYTHON_FILE.search(file.name) else _COMMAND_LINES
    lines = [BEGIN + OUR_FILE] if is_new else ["", BEGIN]
    with file.open("ab") as stream:  # appending keeps links, permissions and every byte
        stream.write(eol.join([*lines, *code, END, ""]).encode())


def _remove_block(file: Path, block: re.Match[bytes]) -> None:
    before, after = block.string[: block.start()], block.string[block.end() :]
    kept = before if block["ours"] else before.removesuffix(block["eol"])
    if kept and after and not kept.endswith(b"\n"):
        kept = before  # the user's lines on either side must not run together
    if block["ours"] and not (kept or after or file.is_symlink()):
        file.unlink()
        return
    with file.open("r+b") as stream:
        stream.seek(len(kept))
        stream.write(after)
        stream.truncate()
