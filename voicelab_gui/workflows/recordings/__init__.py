"""Analysing recordings of calls, for the window and the command line."""
