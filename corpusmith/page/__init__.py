"""From the bytes of a download to its text, links and metadata. Nothing here does I/O."""
