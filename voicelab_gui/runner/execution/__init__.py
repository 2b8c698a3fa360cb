"""Scheduling, running and scoring calls."""
