"""The commands. Each parses its call, calls one operation, and prints."""
