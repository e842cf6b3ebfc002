"""The `wrapper` commands."""
