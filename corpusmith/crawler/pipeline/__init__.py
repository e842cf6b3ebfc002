"""The worker processes, which turn a download into a page to store or an outcome."""
