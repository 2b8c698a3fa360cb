"""The embedded models, which run on this machine. The `local` extra installs their runtimes."""
