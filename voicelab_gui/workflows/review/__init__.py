"""Comparing the judge with the user's labels, and simulated callers with human callers."""
