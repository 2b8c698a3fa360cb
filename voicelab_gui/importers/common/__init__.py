"""The importer protocol, and the code that all importers share."""
