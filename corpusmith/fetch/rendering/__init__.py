"""Pages as Chromium shows them. Every request that it makes goes through our own fetcher."""
