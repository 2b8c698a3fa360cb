"""The built-in metrics, one to a module."""
