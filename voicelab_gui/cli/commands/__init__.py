"""The commands of `voicelab`, one to a module."""
