"""The files of a project: their models, schemas, loading and saving."""
