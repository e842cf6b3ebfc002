"""Paragraphs of a text/plain page."""

import re

from corpusmith.page.text import clean_line

_WRAP_WIDTHS = range(50, 101)


def plain_paragraphs(text: str) -> list[str]:
    """Blank lines part paragraphs. So does a line end, unless the text is wrapped and the line is full."""
    lines = [clean_line(line) for line in re.split(r"\r\n|[\r\n\f]", text)]
    lengths = sorted(len(line) for line in lines if line)
    width = lengths[len(lengths) * 9 // 10] if lengths else 0
    wrapped = width in _WRAP_WIDTHS
    paragraphs: list[list[str]] = []
    previous = ""
    for line in lines:
        # The line before is full if this one's first word would hardly have fitted on it.
        full = wrapped and previous and len(previous) + len(line.partition(" ")[0]) >= 0.8 * width
        if line and full:
            paragraphs[-1].append(line)
        elif line:
            paragraphs.append([line])
        previous = line
    return [" ".join(parts) for parts in paragraphs]
