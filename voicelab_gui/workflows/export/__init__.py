"""Exporting a suite as JSON, as a CI job, or for voice-lab."""
