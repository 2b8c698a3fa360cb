"""Kinds of caller, one to a file."""
