"""The two ends of a call and the line between them."""
