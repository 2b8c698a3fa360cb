"""Run mode: calls as they happen, and stored ones."""
