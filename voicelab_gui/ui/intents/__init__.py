"""Intents mode."""
