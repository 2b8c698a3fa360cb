"""Kinds of metric, one to a file, and the scoring of a call."""
