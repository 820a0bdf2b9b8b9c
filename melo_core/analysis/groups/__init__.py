"""Two groups: their units, their common frame, the tests, and the findings."""
