"""What changed between two protein structures, where, and by how much.

>>> import melo_core
>>> from melo_core.examples import ADK_CLOSED, ADK_OPEN
>>> result = melo_core.compare(melo_core.read(ADK_OPEN), melo_core.read(ADK_CLOSED))
>>> result.quadrant
'Q2'
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import MeloError

if TYPE_CHECKING:
    from . import mammoth
    from .results import Comparison, compare
    from .structure import Protein
    from .structure.files import read

__version__ = "0.1.0"
__all__ = ["Comparison", "MeloError", "Protein", "compare", "mammoth", "read"]

_HOME_OF = {"Comparison": "results", "compare": "results", "read": "structure.files", "Protein": "structure"}


def __getattr__(name: str) -> Any:
    # Viewers import this package at every start, so SciPy and Biopython wait until first use.
    if name == "mammoth":
        return import_module(".mammoth", __name__)
    if name in _HOME_OF:
        return getattr(import_module(f".{_HOME_OF[name]}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
