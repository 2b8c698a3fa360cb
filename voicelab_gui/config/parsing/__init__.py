"""Reading and rewriting JSON, YAML and CSV text."""
