"""The Settings mode, with pages for models, API keys, audio devices, prompts and the cluster."""
