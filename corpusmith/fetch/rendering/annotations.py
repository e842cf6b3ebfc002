"""The attributes that a browser's snapshot adds to each element."""

NUMBER, BOX, FONT = "data-corpusmith-n", "data-corpusmith-box", "data-corpusmith-font"
NUMBERS_A_DOCUMENT = 10_000_000
"""Each document numbers its elements from its own multiple of this, so that a number from another names nothing."""
