"""Analyses recordings of calls: who spoke when, what they said, and what went wrong."""
