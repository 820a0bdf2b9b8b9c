"""What every result offers in a notebook."""

from __future__ import annotations

from typing import Any

from ..model.result import Result


class InNotebook:
    """matplotlib is slow to load, so what draws is imported at first use."""

    def plot(self: Result, name: str | None = None) -> Any:
        """The matplotlib figures of a saved folder, as {name: figure}; or the one that is named."""
        from ..export import notebook

        return notebook.figures(self, name)

    def table(self: Result, name: str | None = None) -> Any:
        """A table, such as "residues" or "contacts", as a pandas DataFrame; by default the main one."""
        from ..export import notebook

        return notebook.data_frame(self, name)

    def _repr_html_(self: Result) -> str:
        from ..export import notebook

        return notebook.as_html(self)
