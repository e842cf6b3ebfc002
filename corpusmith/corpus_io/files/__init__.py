"""The corpus folder: the three series, the manifest and the indexes."""
