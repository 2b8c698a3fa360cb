"""Results mode, where the user browses and compares stored runs and replays their calls."""
