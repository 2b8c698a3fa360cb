"""The built-in metrics, the scoring of a call, and the statistics on many calls."""
