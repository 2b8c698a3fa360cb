"""Runs one call: the two parties, the text or voice line between them, and the event log."""
