"""Drafting a suite from an agent's prompt and tools."""
