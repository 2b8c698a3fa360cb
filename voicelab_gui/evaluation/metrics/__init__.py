"""The built-in metrics, one per module."""
