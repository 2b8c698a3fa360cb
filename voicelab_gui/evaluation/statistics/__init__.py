"""Pass rates, confidence intervals and comparisons between runs."""
