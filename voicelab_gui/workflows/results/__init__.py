"""Finding, opening and indexing stored runs."""
