"""Fields from pages: live structured data, and wrappers."""
