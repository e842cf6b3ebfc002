"""One run of a crawl: the loop, and the life of a URL in it."""
