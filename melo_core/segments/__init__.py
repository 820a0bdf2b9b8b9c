"""The parts of a protein that move as rigid bodies, the stretches that do not, and their hinges."""

from .axis import Axis
from .find import find_segments
from .segment import Segment

__all__ = ["Axis", "Segment", "find_segments"]
