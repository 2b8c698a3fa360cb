"""Frames, tracks, speech detection, peaks and sound devices."""
