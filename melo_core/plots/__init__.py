"""Matplotlib figures of results. None of them uses pyplot, whose state belongs to the user."""
