"""Clean text, the one form in which titles and paragraphs reach the corpus, and the paragraphs of text/plain."""

import re
from functools import partial
from unicodedata import normalize

# Controls that separate words (tab, newline, U+0085, ...) are absent: they become spaces.
_INVISIBLE = re.compile(
    "["
    "\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f"
    "\xad\u180e\u200b\u2060-\u2064\ufeff"  # soft hyphen, zero-width spaces and joints, BOM
    "\u061c\u200e\u200f\u202a-\u202e\u2066-\u206f"  # bidirectional and other format controls
    "\ud800-\udfff\ufffe\uffff"  # not characters; a lone surrogate cannot be written as UTF-8
    "]"
)
# A C1 control beside a letter is a Windows character that was read as ISO-8859: deleting it would change the word.
_MISREAD = re.compile(r"[\x80-\x84\x86-\x9f](?:(?<=[^\W\d].)|(?=[^\W\d]))")
_IN_WINDOWS = {sign.encode("cp1252").decode("latin-1"): sign for sign in "€‚„‘’“”•–—™ŠšŽž"}  # as in windows-1250
composed = partial(normalize, "NFC")


def clean_line(text: str) -> str:
    return composed(plain_line(text))


def plain_line(text: str) -> str:
    """Return `text` as one stripped line, with single plain spaces and nothing invisible.

    ZWJ and ZWNJ stay, because Persian, Indic scripts and emoji are spelled with them.
    """
    line = text.replace("\n", " ").replace("\xa0", " ").strip()  # the usual cases, without the cost of a split
    if "  " in line or not line.isprintable():
        line = " ".join(line.split())
        if not line.isprintable():
            line = _MISREAD.sub(lambda found: _IN_WINDOWS.get(found[0], "\ufffd"), line)
            line = " ".join(_INVISIBLE.sub("", line).split())
    return line


_WRAP_WIDTHS = range(50, 101)


def plain_paragraphs(text: str) -> list[str]:
    """Blank lines separate paragraphs. So does a line end, unless the text is wrapped and the line is full."""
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
