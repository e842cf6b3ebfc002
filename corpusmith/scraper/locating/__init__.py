"""Finds a field or a record on a page again, from the evidence in its locator."""
