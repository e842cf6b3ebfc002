"""The server's side of the browser extension: from its pages and clicks to a checked wrapper."""
