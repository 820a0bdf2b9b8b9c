from ..results.ranges import find_pairs, ranges, ranges_text, split_places  # noqa: F401
