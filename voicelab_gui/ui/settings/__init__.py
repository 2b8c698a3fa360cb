"""Settings mode: models, keys, sound devices and prompts."""
