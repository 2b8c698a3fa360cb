"""Recordings mode, where users analyse recordings of real calls and review the findings."""
