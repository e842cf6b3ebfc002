"""Bytes in, Page out. Nothing here does I/O."""
