"""Recordings mode."""
