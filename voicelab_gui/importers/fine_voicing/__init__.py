"""The importer for Fine Voicing's test cases, settings and results."""
