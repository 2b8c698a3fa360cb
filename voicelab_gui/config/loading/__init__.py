"""Finding a project's files and loading them into models."""
