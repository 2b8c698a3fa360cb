"""The Intents view, which tests whether a classifier finds the right intent in each utterance."""
