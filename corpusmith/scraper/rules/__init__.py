"""The rule language of wrappers: its elements, and their XML."""
