"""The Qt panel that both hosts dock."""

from .window import Panel

__all__ = ["Panel"]
