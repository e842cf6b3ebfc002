"""Works out how an example's value is cut from the text of its element."""

import re
from collections.abc import Sequence

from corpusmith.crawler.page.text import clean_line
from corpusmith.scraper.locating.cuts import Cut, own_text
from corpusmith.scraper.locating.page import Element
from corpusmith.scraper.values import ValueType, detect

_WORDS_BEFORE, _WORDS_AFTER = 3, 2
_SEPARATORS = (";", "|", "•", "·", ",", "/")


def squeezed(text: str) -> str:
    return clean_line(text).replace(" ", "").casefold()


def _span_of(value: str, text: str, *, as_words: bool) -> re.Match[str] | None:
    letters = clean_line(value).replace(" ", "")
    start, end = (_edge(letters[0], "(?<!{})"), _edge(letters[-1], "(?!{})")) if as_words else ("", "")
    return re.search(start + " ?".join(map(re.escape, letters)) + end, text, re.IGNORECASE)


def _edge(character: str, look: str) -> str:
    return look.format(r"\d") if character.isdigit() else look.format(r"[^\W\d]") if character.isalpha() else ""


def is_whole_in(value: str, text: str) -> bool:
    """And not the middle of a word or a number."""
    return squeezed(value) == squeezed(text) or bool(_span_of(value, text, as_words=True))


def cut_for(element: Element, value: str) -> Cut:
    wanted, lines = squeezed(value), element.lines
    if wanted == squeezed(element.text):
        return Cut()
    if wanted == squeezed(own_text(element)):
        return Cut(own_text=True)
    if len(lines) > 1:
        for number, line in enumerate(lines, 1):
            if wanted in squeezed(line):
                cut = _between(line, value)._replace(line=number)
                has_label = not cut.after and number > 1 and lines[number - 2].endswith(":")
                return cut._replace(after=lines[number - 2][-40:]) if has_label else cut
    return _between(element.text, value)


def _between(text: str, value: str) -> Cut:
    if not (span := _span_of(value, text, as_words=True) or _span_of(value, text, as_words=False)):
        return Cut()
    ahead, behind = text[: span.start()], text[span.end() :]
    if re.search(r"\d", value):
        # Who types 87 of "$87.00" means the price, whose type then splits it.
        if ":" not in ahead and detect([text]).type != ValueType.TEXT and not re.search(r"[^\W\d]{4}", ahead + behind):
            return Cut()
        behind = re.sub(r"^[.,]\d+", "", behind)
    after = " ".join(_lasting(ahead.split()[::-1])[:_WORDS_BEFORE][::-1])
    before = " ".join(_lasting(behind.split())[:_WORDS_AFTER])
    count = len(value.split())
    if ahead.strip() and not after and not behind.strip():
        return Cut(words=-count)
    if ahead.strip() and not after:
        return Cut(after=ahead.split()[-1], before=before)
    is_fixed = behind.strip() and not re.match(r"\W", before)
    return Cut(after=after, before=before, words=count if is_fixed else 0)


def _lasting(words: list[str]) -> list[str]:
    """Up to the first number, which will be another on the next page."""
    return words[: next((index for index, word in enumerate(words) if re.search(r"\d", word)), len(words))]


def shared_cut(examples: Sequence[tuple[Element, str, Cut]]) -> Cut:
    """The one that gives most of the examples. Cutting nothing comes first, as it loses nothing."""

    def hits(cut: Cut) -> int:
        return sum(list(map(squeezed, cut.parts_of(element))) == [squeezed(value)] for element, value, _ in examples)

    cuts = [cut for _, _, cut in examples]
    simpler = [plain for cut in cuts for plain in (cut._replace(words=0), cut._replace(before=""))]
    best = max(dict.fromkeys([Cut(), *cuts[:10], *simpler[:20]]), key=hits)
    return best if 2 * hits(best) > len(examples) or best.attribute or len(set(cuts)) == 1 else Cut(cuts[0].attribute)


def split_for(element: Element, values: Sequence[str]) -> Cut | None:
    """For several values in one element."""
    wanted = set(map(squeezed, values))
    for cut in (Cut(split=separator) for separator in ("lines", *_SEPARATORS)):
        if 2 * len(wanted.intersection(map(squeezed, cut.parts_of(element)))) > len(wanted):
            return cut
    return None
