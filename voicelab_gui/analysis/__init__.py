"""Measurements derived from a call's record: latency, overlaps and transcription accuracy."""
