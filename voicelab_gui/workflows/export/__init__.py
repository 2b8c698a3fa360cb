"""Exports a suite as JSON, as a CI job, or for voice-lab, a separate tool that tests agents."""
