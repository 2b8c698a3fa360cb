"""The `doctor` checks: whether this machine can run Voice Lab, and how accurate its timing is."""
