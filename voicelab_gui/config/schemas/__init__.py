"""The JSON Schemas that are generated from the models."""
