"""Adenylate kinase, open and closed. CREDITS.md has the source and the licence."""

from pathlib import Path

ADK_OPEN = Path(__file__).with_name("adk_open.pdb")
ADK_CLOSED = Path(__file__).with_name("adk_closed.pdb")
