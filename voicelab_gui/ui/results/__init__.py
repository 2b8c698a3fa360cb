"""Results mode: from many runs down to one moment of one call."""
