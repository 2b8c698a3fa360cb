"""Checking the checker: the judge against your labels, and simulated callers against people."""
