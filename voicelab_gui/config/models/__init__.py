"""The pydantic models of suites, scenarios, agents and the other project files."""
