"""The attributes that a browser's snapshot adds to each element."""

NUMBER, BOX, FONT = "data-corpusmith-n", "data-corpusmith-box", "data-corpusmith-font"
