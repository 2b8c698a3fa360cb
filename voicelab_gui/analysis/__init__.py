"""Timing worked out from a call's record."""
