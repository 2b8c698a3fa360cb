"""Analysing recordings, for both faces."""
