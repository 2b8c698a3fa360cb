"""The importer for Fine Voicing's test cases and results."""
