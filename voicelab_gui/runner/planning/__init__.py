"""Working out which calls a run makes, before any of them starts."""
