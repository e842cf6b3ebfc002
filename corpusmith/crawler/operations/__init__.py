"""What a user can do with a crawl. The command line, the dashboard and the Python API call these."""
