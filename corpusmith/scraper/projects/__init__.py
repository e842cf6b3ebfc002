"""Projects: wrappers with their tables and the history of their refreshes."""
