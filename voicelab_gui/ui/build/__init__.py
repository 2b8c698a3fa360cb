"""Build mode, where the user edits the project's files in forms or as text."""
