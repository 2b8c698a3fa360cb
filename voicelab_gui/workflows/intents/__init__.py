"""Running intent tests, for the window and the command line."""
