from .sources import Sides  # noqa: F401
