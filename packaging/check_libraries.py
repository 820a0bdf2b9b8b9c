"""Names the system libraries that pip's PyMOL and Qt lack, before either can crash for want of one."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

# Binaries, as a package and a pattern inside it. ldd follows each to all that it needs.
PYMOL = [("pymol", "_cmd*.so")]
QT = [("PyQt5", "QtWidgets*.so"), ("PyQt5", "Qt5/plugins/platforms/libqoffscreen.so")]
QT_WINDOWS = [("PyQt5", "Qt5/plugins/platforms/libqxcb.so"), ("PyQt5", "Qt5/plugins/xcbglintegrations/*glx*.so")]

IRREGULAR_PACKAGES = {"libglib-2.0.so.0": "libglib2.0-0", "libgthread-2.0.so.0": "libglib2.0-0", "libz.so.1": "zlib1g"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("purpose", choices=["demo", "test"])
    purpose = parser.parse_args().purpose
    if sys.platform != "linux" or not shutil.which("ldd"):
        return
    if missing := missing_libraries(binaries(purpose)):
        packages = sorted({debian_package(library) for library in missing})
        more = f" and {len(missing) - 1} more" if missing[1:] else ""
        sys.exit(
            f"PyMOL needs system libraries that are missing: {missing[0]}{more}\n"
            f"On Debian or Ubuntu: sudo apt install {' '.join(packages)}"
        )


def binaries(purpose: str) -> list[Path]:
    if purpose == "test":  # the panel is tested off screen, and in a window wherever Xvfb is installed
        needed = PYMOL + QT + (QT_WINDOWS if shutil.which("Xvfb") else [])
    else:
        has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        needed = PYMOL + (QT + QT_WINDOWS if has_display else [])
    return [file for package, pattern in needed for folder in folders(package) for file in folder.glob(pattern)]


def folders(package: str) -> list[Path]:
    """Where a package is, found without importing it."""
    spec = find_spec(package)
    return [Path(folder) for folder in spec.submodule_search_locations or []] if spec else []


def missing_libraries(files: list[Path]) -> list[str]:
    listing = subprocess.run(["ldd", *files], capture_output=True, text=True, env=os.environ | {"LC_ALL": "C"})
    return sorted(set(re.findall(r"(\S+) => not found", listing.stdout)))


def debian_package(library: str) -> str:
    """Debian names a package after the soname: libGL.so.1 is in libgl1, and libX11.so.6 in libx11-6."""
    name, _, version = library.lower().replace("_", "-").partition(".so.")
    return IRREGULAR_PACKAGES.get(library, f"{name}-{version}" if name[-1].isdigit() else name + version)


if __name__ == "__main__":
    main()
