"""The commands of `voicelab`, each in a module that is named after it.

A command's docstring is its help text. Every module here is imported at start-up, so a command
imports anything slow inside its function.
"""
