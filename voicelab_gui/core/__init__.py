"""Events, records, outcomes, the clock and errors: what every other layer speaks."""
