"""The window's Run screen, which shows test calls as they happen, and its widgets."""
