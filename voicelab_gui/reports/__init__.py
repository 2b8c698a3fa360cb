"""A run's results in forms that other programs read."""
