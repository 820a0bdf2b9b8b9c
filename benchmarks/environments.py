"""Python environments for the outside programs that we measure against, apart from the project's own."""

import os
import subprocess
import sys
import venv
from pathlib import Path


def python_with(name: str, *requirements: str) -> Path:
    """The Python of a cached environment, which pip fills at first use."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "melo-benchmarks" / name
    python, receipt, wanted = folder / "bin" / "python", folder / "installed.txt", "\n".join(requirements)
    if not (python.exists() and receipt.exists() and receipt.read_text() == wanted):
        print(f"Installing {', '.join(requirements)} in {folder}", file=sys.stderr)
        venv.create(folder, clear=True, symlinks=True, with_pip=True)
        subprocess.run([python, "-Im", "pip", "install", "--quiet", *requirements], check=True, stdout=sys.stderr)
        receipt.write_text(wanted)
    return python
