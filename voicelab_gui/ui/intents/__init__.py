"""Intents mode, where users edit test sets and run them against an intent classifier."""
