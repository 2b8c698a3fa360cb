"""Expands a suite into calls, schedules and runs them, and hosts the engine process."""
