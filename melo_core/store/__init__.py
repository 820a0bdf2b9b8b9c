"""The stored form of results, written out field by field, and a migration for each released format."""

FORMAT = 3
