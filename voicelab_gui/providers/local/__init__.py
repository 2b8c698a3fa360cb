"""The embedded models. Their runtimes come with the `local` extra."""
