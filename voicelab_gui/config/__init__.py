"""A project's files: their models and schemas, and the code that loads, edits and saves them."""
