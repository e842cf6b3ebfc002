"""Structured data, read from its source on request."""
