"""The types of agent that can be tested, each with its settings and connector in one module."""
