"""Readers of other tools' files, one to a file."""
