"""Custom editors and panels for the form fields that need more than a generated editor."""
