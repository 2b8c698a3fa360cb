"""Purpose-made editors and panels, for the fields that a generated one would serve badly."""
