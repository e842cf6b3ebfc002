"""The tables that wrappers fill, with the history of their refreshes."""
