"""Clients for language, speech-to-text and text-to-speech models, with retries and costs."""
