"""What every result offers in a notebook."""

from importlib import import_module
from typing import Any


class InNotebook:
    """Drawing depends on results and not the reverse, so it is loaded only when one of these is called."""

    def plot(self, name: str | None = None) -> Any:
        """The matplotlib figures of a saved folder, as {name: figure}; or the one that is named."""
        return _display().figures(self, name)

    def table(self, name: str | None = None) -> Any:
        """A table, such as "residues" or "contacts", as a pandas DataFrame; by default the main one."""
        return _display().data_frame(self, name)

    def _repr_html_(self) -> str:
        return _display().as_html(self)


def _display() -> Any:
    return import_module("melo_core.export.notebook")
