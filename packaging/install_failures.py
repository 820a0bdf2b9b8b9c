"""Turns the log of a failed pip run into its cause and what to do."""

import re
import sys
import sysconfig

CONDA = "use conda-forge's binaries: conda env create -f environment.yml"
TAIL_LINES = 25
WHEELS_ONLY = ["pymol-open-source", "PyQt5", "gemmi"]  # built from source, these fail late and obscurely

_NO_WHEEL = re.compile(f"No matching distribution found for ({'|'.join(WHEELS_ONLY)})", re.IGNORECASE)
_NO_HEADERS = re.compile(r"Python\.h\W+(No such file|file not found)")
_NO_COMPILER = re.compile(
    r"command '\S*(cc|\+\+|clang)' failed: No such file"
    r"|No such file or directory: '\S*(cc|\+\+|clang)'"
    r"|cannot execute .cc1plus|Unsupported compiler|xcrun: error"
)


def explain(log: str) -> str:
    version = f"3.{sys.version_info.minor}"
    if found := _NO_WHEEL.search(log):
        return (
            f"pip found no wheel of {found[1]} for Python {version} on {sysconfig.get_platform()}.\n"
            "On Linux, the whole set exists for Python 3.10 to 3.13 on x86-64, from Debian 12 and Ubuntu 22.04 on.\n"
            f"Add PYTHON=python3.12 to make, or {CONDA}"
        )
    if _NO_COMPILER.search(log):
        return _cannot_compile("a C and C++ compiler", f"build-essential python{version}-dev")
    if _NO_HEADERS.search(log):
        return _cannot_compile("Python's header files", f"python{version}-dev")
    return "\n".join([*log.splitlines()[-TAIL_LINES:], "pip failed; these are the last lines of its log."])


def _cannot_compile(lacking: str, packages: str) -> str:
    advice = f"On Debian or Ubuntu: sudo apt install {packages}"
    if sys.platform == "darwin":
        advice = "Run: xcode-select --install"
    return f"pip needs {lacking} to build FreeSASA or tmtools.\n{advice}\nOr {CONDA}"
