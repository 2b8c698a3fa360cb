"""Reads JSON, YAML and CSV text, and rewrites JSON and YAML without changing its layout."""
