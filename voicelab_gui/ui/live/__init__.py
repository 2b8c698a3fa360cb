"""Run mode, and the widgets that show a live or stored call."""
