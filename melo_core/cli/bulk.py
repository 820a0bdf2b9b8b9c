from .batch import score, settings_from, summarise  # noqa: F401
