"""Summaries, comparisons and report files (HTML, Markdown, JSON, JUnit and CSV) for stored runs."""
