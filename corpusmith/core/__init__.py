"""The vocabulary that all parts share: URLs, outcomes, errors, records, counters and the clock."""
