"""The field's names for the parts of well-known families, and the states that their geometry shows."""

from .domains import Domain, KeyPair, Landmark, State, find_landmarks

__all__ = ["Domain", "KeyPair", "Landmark", "State", "find_landmarks"]
