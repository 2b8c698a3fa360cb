"""The `voicelab` command line."""
