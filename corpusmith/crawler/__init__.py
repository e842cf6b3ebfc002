"""A crawl: the operations on it, and the engine that runs it."""
