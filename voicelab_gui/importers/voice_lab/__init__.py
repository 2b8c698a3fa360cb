"""The importers for the files of voice-lab, a separate testing tool with a similar name."""
