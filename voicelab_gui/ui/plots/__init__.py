"""Widgets that draw charts, waveforms and timelines."""
