"""Working with stored runs: finding, opening, merging and rescoring them, and writing reports."""
