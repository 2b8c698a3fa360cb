"""The types of caller (scripted, simulated, human or another agent), and how each takes turns."""
