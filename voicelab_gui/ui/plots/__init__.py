"""Waveforms and timelines."""
