"""Reads the files of the EVA benchmark: its datasets, agents, runs and labelled sets."""
