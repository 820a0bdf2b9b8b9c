from .table import Settings  # noqa: F401
