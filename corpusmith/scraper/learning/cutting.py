"""Works out how an example's value is cut from the text of its element."""

import re
from collections.abc import Sequence
from itertools import takewhile

from corpusmith.page.text import clean_line
from corpusmith.scraper.locating.cuts import Cut, own_text
from corpusmith.scraper.locating.page import Element
from corpusmith.scraper.values import ValueType, detect

_WORDS_BEFORE, _WORDS_AFTER, _MOST_LINES = 3, 2, 10
_AS_TYPED = str.maketrans("‘’‚“”„–—‐‑−", "'''\"\"\"-----")
_NUMBERING = r"\d{1,3}[.)] "
_SEPARATORS = (";", "|", "•", "·", ",", "/")


def squeezed(text: str) -> str:
    """Returns a text for comparison: without case, spaces or typographic quotes and dashes."""
    return clean_line(text).translate(_AS_TYPED).replace(" ", "").casefold()


def _span_of(value: str, text: str, *, as_words: bool) -> re.Match[str] | None:
    letters = clean_line(value).translate(_AS_TYPED).replace(" ", "")
    start, end = (_edge(letters[0], "(?<!{})"), _edge(letters[-1], "(?!{})")) if as_words else ("", "")
    return re.search(start + " ?".join(map(re.escape, letters)) + end, text.translate(_AS_TYPED), re.IGNORECASE)


def _edge(character: str, look: str) -> str:
    return look.format(r"\d") if character.isdigit() else look.format(r"[^\W\d]") if character.isalpha() else ""


def is_whole_in(value: str, text: str) -> bool:
    """Whether the value is in the text, and not in the middle of a word or a number."""
    return squeezed(value) == squeezed(text) or bool(_span_of(value, text, as_words=True))


def cuts_for(element: Element, value: str) -> list[Cut]:
    """Returns the cuts that take this value from the element: one for each line that has it."""
    wanted, lines = squeezed(value), element.lines
    if wanted == squeezed(element.text):
        return [Cut()]
    if wanted == squeezed(own_text(element)):
        return [Cut(own_text=True)]
    cuts: list[Cut] = []
    for number, line in enumerate(lines if len(lines) > 1 else (), 1):
        if wanted in squeezed(line) and is_whole_in(value, line) and len(cuts) < _MOST_LINES:
            cut = _between(line, value)._replace(line=number)
            has_label = not cut.after and number > 1 and lines[number - 2].endswith(":")
            cuts.append(cut._replace(after=lines[number - 2][-40:]) if has_label else cut)
    return cuts or [_between(element.text, value)]


def _between(text: str, value: str) -> Cut:
    if not (span := _span_of(value, text, as_words=True) or _span_of(value, text, as_words=False)):
        return Cut()
    ahead, behind = text[: span.start()], text[span.end() :]
    if re.search(r"\d", value):
        # An example of 87 in "$87.00" means the whole price, which its type then parses.
        if ":" not in ahead and detect([text]).type != ValueType.TEXT and not re.search(r"[^\W\d]{4}", ahead + behind):
            return Cut()
        behind = re.sub(r"^[.,]\d+", "", behind)
    after = " ".join(_before_first_number(ahead.split()[::-1])[:_WORDS_BEFORE][::-1])
    before = " ".join(_before_first_number(behind.split())[:_WORDS_AFTER])
    count = len(value.split())
    if re.fullmatch(_NUMBERING, ahead) and not behind.strip():
        return Cut(pattern=f"^(?:{_NUMBERING})?(.+)")  # another page's items may have no numbers
    if ahead.strip() and not after:  # it follows a number, such as a date
        numbers = takewhile(lambda word: re.search(r"\d", word), reversed(ahead.split()))
        return Cut(pattern=_pattern_between(" ".join([*numbers][::-1]), before))
    # A word or two after the value may be fixed text. More will differ on each page, so words are counted instead.
    is_fixed = bool(behind.strip()) and not re.match(r"\W", before) and (not before or len(behind.split()) > 2)
    return Cut(after=after, before=before, words=count if is_fixed else 0)


def _before_first_number(words: list[str]) -> list[str]:
    """Returns the words before the first number, which will differ on the next page."""
    return words[: next((index for index, word in enumerate(words) if re.search(r"\d", word)), len(words))]


def shared_cut(examples: Sequence[tuple[Element, str, Cut]]) -> Cut:
    """Returns the cut that gives most of the examples' values. In a tie, no cut at all wins."""

    def hits(cut: Cut) -> int:
        return sum(squeezed(value) in map(squeezed, cut.parts_of(element)) for element, value, _ in examples)

    cuts = [cut for _, _, cut in examples]
    if cuts[0].attribute:
        return cuts[0]
    pattern = _pattern_of([value for _, value, _ in examples])
    if len(elements := {element for element, _, _ in examples}) == 1:
        options = [
            *(Cut(split=separator) for separator in ("lines", *_SEPARATORS)),
            Cut(split="lines", pattern=pattern),
        ]
        options += [
            Cut(split="lines", pattern=cut.pattern or _pattern_between(cut.after, cut.before)) for cut in cuts[:10]
        ]
    else:
        simpler = [plain for cut in cuts[:10] for plain in (cut._replace(words=0), cut._replace(before=""))]
        by_signs = [cut for cut in cuts[:1] if not re.search(r"\w\.?$", cut.after) and not re.match(r"\w", cut.before)]
        options = [
            Cut(),
            *(cut for cut in by_signs if cut.after or cut.before or cut.own_text),
            Cut(pattern=pattern),
            *cuts[:10],
            *simpler,
        ]
        if len(elements) < len(examples):
            options.append(Cut(split="lines"))
    best = max(dict.fromkeys(options), key=hits)
    return best if 2 * hits(best) > len(examples) else options[0]


def _pattern_of(values: Sequence[str]) -> str | None:
    """Returns a pattern for codes such as `25-CVS-16426`, if all values have the same structure."""
    builds = [re.findall(r"\d+|[^\W\d]+|.", clean_line(value).translate(_AS_TYPED)) for value in values]
    if len(set(map(len, builds))) > 1 or len(builds[0]) < 3 or not any(map(str.isdigit, builds[0])):
        return None
    parts = []
    for tokens in zip(*builds, strict=True):
        if all(map(str.isdigit, tokens)):
            parts.append(r"\d+")
        elif all(token.isalpha() for token in tokens):
            parts.append(r"\p{Lu}+" if all(map(str.isupper, tokens)) else r"\p{L}+")
        elif len(set(tokens)) == 1:
            parts.append({"-": "[-–]", " ": " "}.get(tokens[0]) or re.escape(tokens[0]))
        else:
            return None
    return "".join(parts) + r"[\w-]*"


def _pattern_between(after: str, before: str) -> str | None:
    """Returns a pattern for what lies between these words, with any numbers. Without them it matches nothing."""
    start, end = (re.sub(r"\d+", r"\\d+", re.escape(words).replace("\\ ", " ")) for words in (after, before))
    return f"{start or '^'}(.+?){end or '$'}" if after or before else None
