"""From examples on one page to the rules of a wrapper."""
