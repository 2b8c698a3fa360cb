"""Imports the test cases, settings and results of Fine Voicing, another testing tool."""
