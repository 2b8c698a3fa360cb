"""The JSON Schemas of project files, which are generated from their pydantic classes."""
