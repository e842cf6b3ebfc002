"""Carries out a wrapper's steps, on plain HTTP, in a browser or on a stored corpus."""
