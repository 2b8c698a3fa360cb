"""Finding problems in a project before it is run."""
