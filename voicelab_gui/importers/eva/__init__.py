"""The importer for EVA's datasets, agents and runs."""
