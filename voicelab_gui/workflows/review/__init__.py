"""Compares the AI judge's ratings with the user's, and simulated callers with human callers."""
