"""A session's tables, and the commit that ties them to the files."""
