"""The parts of a protein that move as rigid bodies, the stretches that do not, and their hinges."""

from .motion import Axis, Segment, find_segments

__all__ = ["Axis", "Segment", "find_segments"]
