"""From the printed lines of a PDF to its paragraphs."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

_LINES_IN_MARGIN = 2
_NEIGHBOURS = 3
_PAGE_NUMBER = re.compile(r"[-–\s]*((?i:page|strana|seite) )?(0|[ivx]{1,5})(\s*(/|of|z|von)\s*0)?[-–\s]*")
_SENTENCE_END = re.compile(r"[.!?:。…][\"'”“’)\]]*$")
_NO_SPACE_AFTER = re.compile("[\xad\u0e00-\u0e7f\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")
_BULLET = re.compile(r"[•◦▪‣●■\uf0b7]|(\d{1,2}|[a-z])\) ")


class Line(NamedTuple):
    """One printed line and its box on the page, in points."""

    text: str
    """It ends in a soft hyphen if its last word goes on."""
    left: float
    right: float
    bottom: float
    height: float


def paragraphs_in(pages: list[list[Line]]) -> list[str]:
    lines = [line for page in _without_margins(pages) for line in page]
    steps = Counter(round(above.bottom - below.bottom) for above, below in pairwise(lines))
    pitch = next((step for step, _ in steps.most_common() if step > 0), 0)
    paragraphs: list[list[str]] = []
    for index, line in enumerate(lines):
        if index and _goes_on(lines[index - 1], line, lines[max(index - _NEIGHBOURS, 0) : index + _NEIGHBOURS], pitch):
            paragraphs[-1].append(line.text if _NO_SPACE_AFTER.match(lines[index - 1].text[-1]) else f" {line.text}")
        else:
            paragraphs.append([line.text])
    return ["".join(parts) for parts in paragraphs]


def _without_margins(pages: list[list[Line]]) -> list[list[Line]]:
    """Page numbers and running heads would cut sentences in two."""
    margins = [{*page[:_LINES_IN_MARGIN], *page[-_LINES_IN_MARGIN:]} for page in pages]
    pages_with = Counter(key for margin in margins for key in {_pattern(line) for line in margin})

    def is_running(line: Line) -> bool:
        return pages_with[key := _pattern(line)] >= min(max(len(pages), 2), 3) or bool(_PAGE_NUMBER.fullmatch(key[0]))

    return [
        [line for line in page if not (line in margin and _is_outermost(line, page) and is_running(line))]
        for page, margin in zip(pages, margins, strict=True)
    ]


def _is_outermost(line: Line, page: list[Line]) -> bool:
    heights = [other.bottom for other in page]
    is_at_edge = min(line.bottom - min(heights), max(heights) - line.bottom) < 1.5 * line.height
    return is_at_edge and len(page) > 2 * _LINES_IN_MARGIN


def _pattern(line: Line) -> tuple[str, int]:
    return re.sub(r"\d+", "0", line.text), round(line.bottom / 4)


def _goes_on(above: Line, line: Line, around: list[Line], pitch: float) -> bool:
    if above.text.endswith("\xad"):
        return True
    has_ended, step = bool(_SENTENCE_END.search(above.text)), above.bottom - line.bottom
    if _BULLET.match(line.text):
        return False
    if step <= 0:  # the next column or page
        return not has_ended and line.text[0].islower()
    is_set_apart = step > 1.2 * max(pitch, line.height) or abs(above.height - line.height) > 0.2 * line.height
    if is_set_apart and (has_ended or not line.text[0].islower() or step > 2.5 * line.height):
        return False
    edge = max(
        other.right for other in (*around, above) if abs(other.left - above.left) < 4 * above.height or other is above
    )
    first_word = (line.right - line.left) * (len(line.text.split(maxsplit=1)[0][:15]) + 2) / len(line.text)
    is_full, is_indented = above.right + 1.3 * first_word > edge, line.left - above.left > 0.7 * line.height
    return is_full and not (has_ended and is_indented)
