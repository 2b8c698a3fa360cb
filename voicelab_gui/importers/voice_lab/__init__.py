"""The importers for voice-lab's files."""
