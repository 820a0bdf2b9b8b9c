"""Puts the adapter, its help pages and the project's melo_core into one wheel."""

import sys
import tempfile
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py  # type: ignore[import-untyped]

sys.dont_write_bytecode = True
sys.path[:0] = [str(Path.cwd()), str(Path.cwd().parent)]

from help_pages import write_pages  # noqa: E402

from melo_core import __version__  # noqa: E402
from melo_core.session.commands import COMMANDS  # noqa: E402

SHELL_ONLY = ["melo_core.batch", "melo_core.cli"]
CATEGORY, SUMMARY = "Structure Analysis", "Find what changed between two protein structures"
# The tab's Analysis section lies beyond the edge of a window of the default size.
TOOLBAR = "toolbar :: tab:Molecule Display :: section:Compare"
# ChimeraX learns what a bundle offers from these lines. The Bundle line must come first.
OFFERS = [
    f"Bundle :: {CATEGORY} :: 1,1 :: chimerax.melo ::  :: true",
    f"Tool :: MELO :: {CATEGORY} :: {SUMMARY}",
    *(f"Command :: {command.words} :: {CATEGORY} :: {command.summary}" for command in COMMANDS.values()),
    f"Provider :: layout-compare :: {TOOLBAR} :: after:Styles :: before:Coloring",
    f"Provider :: melo :: {TOOLBAR} :: display_name:MELO :: icon:melo.png :: description:{SUMMARY}",
]


class BuildWithHelp(build_py):
    def run(self) -> None:
        super().run()
        write_pages(Path(self.build_lib, "chimerax", "melo", "docs", "user"))


# setuptools would otherwise keep a build folder here, and pack the files of earlier builds from it.
with tempfile.TemporaryDirectory() as scratch:
    setup(
        version=__version__,
        classifiers=["Framework :: ChimeraX", *(f"ChimeraX :: {line}" for line in OFFERS)],
        packages=["chimerax.melo", *find_packages("..", include=["melo_core", "melo_core.*"], exclude=SHELL_ONLY)],
        package_dir={"chimerax.melo": "melo_chimerax", "melo_core": "../melo_core"},
        package_data={
            "chimerax.melo": ["icons/*.png"],
            "melo_core": ["py.typed"],
            "melo_core.examples": ["*.pdb", "*.md", "*.txt"],
            "melo_core.export": ["templates/*"],
            "melo_core.landmarks": ["families/*.json"],
        },
        include_package_data=False,
        cmdclass={"build_py": BuildWithHelp},
        options={"build": {"build_base": scratch}, "egg_info": {"egg_base": scratch}},
    )
