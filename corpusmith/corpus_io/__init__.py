"""All that a crawl stores."""
