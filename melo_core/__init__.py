"""What changed between two protein structures, where, and by how much.

>>> import melo_core
>>> from melo_core.examples import ADK_CLOSED, ADK_OPEN
>>> result = melo_core.compare(melo_core.read(ADK_OPEN), melo_core.read(ADK_CLOSED))
>>> result.headline
'A:117-164 turns 51° and A:31-67 turns 43° against the rest, and both close.'
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .base.errors import MeloError

if TYPE_CHECKING:
    from . import mammoth
    from .api import Comparison, Contrast, Ranking, Series, compare, load
    from .api.contrast import contrast
    from .api.lookup import look_up
    from .api.states import compare_states
    from .batch.scan import scan
    from .structure import Protein
    from .structure.files import read

__version__ = "0.3.0"
__all__ = [
    "Comparison",
    "Contrast",
    "MeloError",
    "Protein",
    "Ranking",
    "Series",
    "compare",
    "compare_states",
    "contrast",
    "load",
    "look_up",
    "mammoth",
    "read",
    "scan",
]

_HOME_OF = {
    **dict.fromkeys(["Comparison", "Contrast", "Ranking", "Series", "compare", "load"], "api"),
    "Protein": "structure",
    "compare_states": "api.states",
    "contrast": "api.contrast",
    "look_up": "api.lookup",
    "read": "structure.files",
    "scan": "batch.scan",
}


def __getattr__(name: str) -> Any:
    # Viewers import this package at every start, so SciPy and Biopython wait until first use.
    if name == "mammoth":
        return import_module(".mammoth", __name__)
    if name in _HOME_OF:
        return getattr(import_module(f".{_HOME_OF[name]}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
