from .table import sole_writer  # noqa: F401
