"""Planning which calls a run makes, before any call starts."""
