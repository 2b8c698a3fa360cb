"""Editors built from the JSON Schemas."""
