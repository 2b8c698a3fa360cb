"""Measures the tester's own timing error, against an agent whose delays are known."""
