"""Stores runs and their calls on disk, and reads them back."""
