"""Cuts clean text into sentences, tokens and words."""
