"""Puts the adapter and the project's melo_core into one wheel; the metadata is in pyproject.toml."""

import re
import tempfile
from pathlib import Path

from setuptools import find_packages, setup

core_source = Path("../melo_core/__init__.py").read_text(encoding="utf-8")
(version,) = re.findall(r'^__version__ = "(.+)"$', core_source, re.MULTILINE)

# setuptools would otherwise keep a build folder here, and pack the files of earlier builds from it.
with tempfile.TemporaryDirectory() as scratch:
    setup(
        version=version,
        packages=["chimerax.melo", *find_packages("..", include=["melo_core", "melo_core.*"])],
        package_dir={"chimerax.melo": "melo_chimerax", "melo_core": "../melo_core"},
        package_data={
            "chimerax.melo": ["icons/*.png", "docs/user/*/*.html"],
            "melo_core": ["py.typed"],
            "melo_core.examples": ["*.pdb", "*.md", "*.txt"],
        },
        include_package_data=False,
        options={"build": {"build_base": scratch}, "egg_info": {"egg_base": scratch}},
    )
