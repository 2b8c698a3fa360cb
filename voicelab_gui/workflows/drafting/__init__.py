"""From an agent's prompt and tools to a draft suite."""
