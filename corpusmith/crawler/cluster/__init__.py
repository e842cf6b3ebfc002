"""The same engine on several nodes: Ray places and restarts them, and MySQL holds all that they share."""
