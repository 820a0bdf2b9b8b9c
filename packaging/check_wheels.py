"""Finds what pip would have to compile on each platform, and writes the installation page's table from that.

It resolves wheels only, with pip's --platform, and installs nothing. It needs pip 25.1 and the package index.
"""

import json
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cache
from typing import Any

from build_plugin import ROOT, literal
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name as _name

PAGE = ROOT / "docs" / "install.md"
TABLE = re.compile(r"(?s)(?<=<!-- wheels -->\n).*?(?=<!-- /wheels -->)")
PYTHONS = ("3.10", "3.11", "3.12", "3.13")
CHIMERAX_PYTHON, CHIMERAX_NUMPY = "3.11", "numpy==1.26.4"
GLIBC_MINORS = range(17, 36)  # up to Ubuntu 22.04's


@dataclass(frozen=True)
class Platform:
    """A kind of machine, as markers and as the names of wheels describe it."""

    system: str
    machine: str
    tags: tuple[str, ...]

    def markers(self, python: str) -> dict[str, str]:
        return {
            "sys_platform": {"Windows": "win32", "Darwin": "darwin", "Linux": "linux"}[self.system],
            "os_name": "nt" if self.system == "Windows" else "posix",
            "platform_system": self.system,
            "platform_machine": self.machine,
            "python_version": python,
            "python_full_version": f"{python}.9",
            "extra": "",
        }


def _linux(machine: str) -> Platform:
    names = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in GLIBC_MINORS)]
    return Platform("Linux", machine, tuple(f"{name}_{machine}" for name in names))


PLATFORMS = {
    "Windows": Platform("Windows", "AMD64", ("win_amd64",)),
    "macOS, Apple silicon": Platform("Darwin", "arm64", ("macosx_13_0_arm64",)),
    "macOS, Intel": Platform("Darwin", "x86_64", ("macosx_13_0_x86_64",)),
    "Linux, x86-64": _linux("x86_64"),
    "Linux, Arm": _linux("aarch64"),
}


def applying(requirements: list[str], platform: Platform, python: str) -> list[Requirement]:
    """Those that hold there, without their markers: pip would evaluate these for the machine that it runs on."""
    markers = platform.markers(python)
    parsed = map(Requirement, requirements)
    return [Requirement(str(r).partition(";")[0]) for r in parsed if not r.marker or r.marker.evaluate(markers)]


def compiled(requirements: list[str], platform: Platform, python: str) -> list[str]:
    """The packages that a plain `pip install` would build from source there."""
    wanted, lacking = set(applying(requirements, platform, python)), set()
    while True:
        found = _resolve([r for r in wanted if _name(r.name) not in lacking], platform, python)
        if isinstance(found, str):
            lacking.add(found)
            continue
        needed = applying([text for wheel in found for text in wheel.get("requires_dist", [])], platform, python)
        wanted.update(needed)
        if {_name(r.name) for r in needed} <= lacking | {_name(wheel["name"]) for wheel in found}:
            break
    # Wheels only, pip falls back to an older release. Left to itself, it takes the newest and compiles it.
    for wheel in found:
        bounds = [r.specifier for r in wanted if _name(r.name) == _name(wheel["name"])]
        releases = _releases(wheel["name"], python) if bounds else []
        newest = next((v for v in releases if all(v in bound for bound in bounds)), wheel["version"])
        alone = ["--no-deps", f"{wheel['name']}=={newest}"]
        if newest != wheel["version"] and _pip_dry_run(alone, platform, python).returncode:
            lacking.add(_name(wheel["name"]))
    return sorted(lacking)


def _resolve(requirements: list[Requirement], platform: Platform, python: str) -> list[dict[str, Any]] | str:
    """The metadata of the wheels that pip chooses, or the name of a requirement that has none."""
    done = _pip_dry_run(sorted(map(str, requirements)), platform, python)
    if not done.returncode:
        return [item["metadata"] for item in json.loads(done.stdout)["install"]]
    missing = re.search(r"No matching distribution found for ([\w.-]+)", done.stderr)
    if not (missing and _name(missing[1]) in {_name(r.name) for r in requirements} and _releases(missing[1], python)):
        sys.exit(done.stderr)
    return _name(missing[1])


def _pip_dry_run(words: list[str], platform: Platform, python: str) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as target:
        dry = ["--dry-run", "--quiet", "--ignore-installed", "--report", "-", "--target", target]
        there = ["--python-version", platform.markers(python)["python_full_version"]]
        there += [f"--platform={tag}" for tag in platform.tags]
        return _pip("install", *dry, "--only-binary=:all:", *there, *words)


@cache
def _releases(name: str, python: str) -> list[str]:
    """Those that allow this Python, as wheel or source, the newest first."""
    done = _pip("index", "versions", "--json", "--python-version", f"{python}.9", name)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout)["versions"]


def _pip(*words: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.executable, "-X", "utf8", "-m", "pip", *words], capture_output=True, encoding="utf-8")


def may_be_compiled(platform: Platform, python: str) -> set[str]:
    """FreeSASA is the default on Linux, where compilers are at hand, and zsasa begins at Python 3.11."""
    return {"freesasa"} if platform.system == "Linux" or python == "3.10" else set()


def main() -> None:
    core = literal("pyproject.toml", "dependencies")
    bundle = [*literal("chimerax_bundle/pyproject.toml", "dependencies"), CHIMERAX_NUMPY]
    columns = {f"Python {python}": (core, python) for python in PYTHONS} | {"ChimeraX": (bundle, CHIMERAX_PYTHON)}
    rows, faults = [["Compiler needed", *columns], ["---"] * (len(columns) + 1)], []
    for title, platform in PLATFORMS.items():
        rows.append([title])
        for column, (requirements, python) in columns.items():
            built = compiled(requirements, platform, python)
            aligns = any(r.name == "tmtools" for r in applying(requirements, platform, python))
            rows[-1].append((f"For {', '.join(built)}" if built else "No") + ("" if aligns else " †"))
            print(f"{title}, {column}: {rows[-1][-1]}", flush=True)
            expected = may_be_compiled(platform, python) if requirements is core else set()
            faults += [f"{name} has no wheel for {title}, {column}." for name in built if name not in expected]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    table += "\n† Without tmtools, which has no wheel there. Only an alignment by structure asks for it.\n"
    page = PAGE.read_text(encoding="utf-8")
    if not (old := TABLE.search(page)):
        faults.append(f"{PAGE.name} lacks the lines <!-- wheels --> and <!-- /wheels -->.")
    else:
        PAGE.write_text(page[: old.start()] + table + page[old.end() :], encoding="utf-8")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
