"""Runs one call: the caller, the agent, the connection between them, and the event log."""
