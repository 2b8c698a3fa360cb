"""The editors that build the window's forms from JSON Schemas."""
