"""Intent tests, for both faces."""
