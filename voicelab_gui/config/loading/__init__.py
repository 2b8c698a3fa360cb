"""Finds a project's files and loads them into models."""
