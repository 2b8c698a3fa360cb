"""Kinds of agent under test, one to a file."""
