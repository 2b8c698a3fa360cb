"""Defines, loads, edits and saves project files, such as suites, scenarios and agents."""
