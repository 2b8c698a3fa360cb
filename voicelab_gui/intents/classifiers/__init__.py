"""The kinds of classifier, one to a file."""
