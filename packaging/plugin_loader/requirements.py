"""Finds which requirements this Python does not meet, without importing any of them."""

from __future__ import annotations

import re
from importlib.util import find_spec

MODULES = {"biopython": "Bio"}


def unmet(requirements: list[str]) -> list[str]:
    """Each requirement has the form name>=version."""
    return [requirement for requirement in requirements if not _is_met(*requirement.split(">="))]


def name_of(requirement: str) -> str:
    return requirement.partition(">=")[0]


def installed_version(name: str) -> tuple[int, ...] | None:
    from importlib import metadata  # absent from the Python 3.7 of older PyMOLs

    try:
        return _numbers(metadata.version(name))
    except metadata.PackageNotFoundError:
        return None


def _is_met(name: str, oldest: str) -> bool:
    if find_spec(MODULES.get(name, name)) is None:
        return False
    version = installed_version(name)
    return version is None or version >= _numbers(oldest)  # some distributors leave the metadata out


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:3]))
