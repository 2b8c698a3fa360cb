"""A project while it is being edited: unsaved text, undo, renaming and recovery. No Qt."""
