"""Runs intent tests, which check that a classifier recognises what a caller is asking for."""
