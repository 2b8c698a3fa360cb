"""Other people's recordings: who spoke when, what they said, and what went wrong."""
