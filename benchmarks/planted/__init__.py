"""The agents and cases of planted_faults.py."""
