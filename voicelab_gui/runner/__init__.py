"""Turns a suite into calls, schedules them, and hosts the engine process."""
