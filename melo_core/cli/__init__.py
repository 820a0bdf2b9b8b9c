"""The `melo` command."""

from .entry import main

__all__ = ["main"]
