"""Metrics, and the Markdown, terminal and JSON views of a result."""
