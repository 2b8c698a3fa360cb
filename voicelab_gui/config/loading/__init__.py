"""Finds a project's files and loads them as validated pydantic objects."""
