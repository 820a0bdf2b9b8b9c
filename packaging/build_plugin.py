"""Builds the zip for PyMOL's Plugin Manager: the loader, with melo_core and melo_pymol inside it."""

import ast
import json
import re
import sys
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

ROOT = Path(__file__).resolve().parents[1]
CONTENTS = {
    "packaging/plugin_loader": "melo",
    "melo_core": "melo/lib/melo_core",
    "pymol_plugin": "melo/lib/melo_pymol",
}
SHELL_ONLY_CODE = ("melo_core/__main__.py", "melo_core/batch/", "melo_core/cli/")
SHELL_ONLY_PACKAGES = ("filelock", "loky", "tqdm")


def build(folder: Path) -> Path:
    version = literal("melo_core/__init__.py", "__version__")
    manifest = {
        "requirements": [
            text for text in literal("pyproject.toml", "dependencies") if not text.startswith(SHELL_ONLY_PACKAGES)
        ],
        "commands": literal("pymol_plugin/__init__.py", "__all__"),
        "menu_text": literal("pymol_plugin/register.py", "MENU_TEXT"),
    }
    files = {
        f"{inside}/{file.relative_to(ROOT / source).as_posix()}": file.read_bytes()
        for source, inside in CONTENTS.items()
        for file in sorted((ROOT / source).rglob("*"))
        if file.is_file() and _is_shipped(file.relative_to(ROOT).as_posix())
    }
    files["melo/manifest.json"] = json.dumps(manifest, indent=2).encode()
    # The Plugin Manager reads the version from a leading comment.
    files["melo/__init__.py"] = f"# Version: {version}\n".encode() + files["melo/__init__.py"]
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"melo-pymol-plugin-{version}.zip"
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def _is_shipped(name: str) -> bool:
    return not (name.startswith(SHELL_ONLY_CODE) or "/__pycache__/" in name or "/." in name)


def literal(file: str, name: str) -> Any:
    """The string or list that a file assigns to a name. Importing would need PyMOL, and tomllib Python 3.11."""
    found = re.search(rf'(?ms)^{name} = ("[^"]*"|\[.*?\]$)', (ROOT / file).read_text(encoding="utf-8"))
    if not found:
        sys.exit(f"{file} no longer assigns a plain string or list to {name}.")
    return ast.literal_eval(found[1])


if __name__ == "__main__":
    print(f"Built {build(Path(sys.argv[1]))}. In PyMOL: Plugin > Plugin Manager > Install New Plugin.")
