"""What all kinds of result do alike. `model.result.Result` lists what each does in its own way."""

from __future__ import annotations

from pathlib import Path
from typing import Any, ClassVar, TypeVar

from ..base.errors import MeloError
from ..model.result import Result
from ..store import loading
from ..store.packing import Unpacker

AnyResult = TypeVar("AnyResult", bound="BaseResult")


class BaseResult:
    """matplotlib is slow to load, so every result imports what draws at first use."""

    kind: ClassVar[str]

    @classmethod
    def from_stored(cls: type[AnyResult], data: Any, record: dict[str, Any]) -> AnyResult:
        """From the `data` that `store` read out of `record`."""
        return cls(**vars(data))

    @classmethod
    def from_dict(cls: type[AnyResult], record: dict[str, Any]) -> AnyResult:
        """The result whose `to_dict` gave `record`, in this or an earlier release."""
        with loading.explaining_damage("The record", "save it again"):
            data = loading.read(record, Unpacker())
            if not issubclass(cls, type(data)):
                raise MeloError(f"The record is of a {type(data).__name__.lower()}, not of a {cls.kind}.")
            return cls.from_stored(data, record)

    @property
    def pair(self) -> Any:
        return None

    def write_own_files(self, folder: Path, b_factor: str) -> None:
        """Most kinds have none."""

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
