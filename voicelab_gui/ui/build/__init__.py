"""Build mode: the project's files in forms."""
