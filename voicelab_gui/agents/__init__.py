"""The types of agent that can be tested. Each module holds one type's settings and connector."""
