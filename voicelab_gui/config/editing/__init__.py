"""The state of a project that is being edited: unsaved text, undo, renaming and crash recovery.

This package does not use Qt.
"""
