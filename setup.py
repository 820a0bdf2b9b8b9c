"""Maps the source folders to installed packages; the metadata is in pyproject.toml."""

from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["melo_core", "melo_core.*"]), "melo_pymol"],
    package_dir={"melo_core": "melo_core", "melo_pymol": "pymol_plugin"},
    package_data={
        "melo_core": ["py.typed"],
        "melo_core.examples": ["*.pdb", "*.md", "*.txt"],
        "melo_core.export": ["templates/*"],
        "melo_core.landmarks": ["families/*.json"],
    },
)
