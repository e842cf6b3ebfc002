"""Takes a value out of an element that holds more than that."""

import re
from typing import NamedTuple

import regex

from corpusmith.core.errors import CorpusmithError
from corpusmith.page.text import clean_line
from corpusmith.scraper.locating.page import Element

ADDRESS_ATTRIBUTES = ("href", "src", "data-src")
_PATTERN_SECONDS = 1


class Cut(NamedTuple):
    """Which part of an element is a field's value: an attribute, a line, the text between words, or a pattern."""

    attribute: str = ""
    own_text: bool = False
    """Without the text of inner elements."""
    line: int = 0
    """From 1; with 0 the whole text."""
    after: str = ""
    before: str = ""
    words: int = 0
    """So many from the start, or if negative from the end."""

    pattern: str | None = None
    split: str = ""

    def parts_of(self, element: Element) -> list[str]:
        """Returns the element's values, none of them empty. Only `split` gives more than one."""
        if self.split == "lines":
            texts = list(map(self._trimmed, element.lines))
        else:
            text = self._text_of(element)
            texts = [part.strip() for part in text.split(self.split)] if self.split else [text]
        return list(filter(None, (found_by(self.pattern, text) or "" for text in texts) if self.pattern else texts))

    def _text_of(self, element: Element) -> str:
        if self.attribute:
            value = element.get(self.attribute)
            is_address = value and self.attribute in ADDRESS_ATTRIBUTES
            return self._trimmed(element.page.absolute(value) if is_address else clean_line(value))
        if self.line:
            return self._of_lines(element.lines)
        return self._trimmed((self.own_text and own_text(element)) or element.text)

    def _of_lines(self, lines: list[str]) -> str:
        """Pages differ in their number of lines, so the words in `after` count more than the line's number."""
        own = lines[self.line - 1 : self.line]
        if not re.search(r"\w", self.after):
            return self._trimmed(own[0]) if own else ""
        for index in sorted(range(len(lines)), key=lambda index: abs(index + 1 - self.line)):
            if self.after in (line := lines[index]):
                return self._trimmed(" ".join(lines[index : index + 2]) if line.endswith(self.after) else line)
        return self._trimmed(own[0]) if own and not self.after.endswith(":") else ""

    def _trimmed(self, text: str) -> str:
        if not (self.after or self.before or self.words):
            return text
        after, before = self.after.split(), self.before.split()
        # Only the words nearest to the value may belong to the template.
        for start in (" ".join(after[count:]) for count in range(len(after))):
            if found := re.search(_whole_words(start), text):
                text = text[found.end() :].strip()
                break
        for end in (" ".join(before[:count]) for count in range(len(before), 0, -1)):
            if found := re.search(_whole_words(end), text[1:]):
                return text[: found.start() + 1].strip()
        words = text.split()
        return " ".join(words[: self.words] if self.words > 0 else words[self.words :])


def found_by(pattern: str, text: str) -> str | None:
    """Returns the pattern's first group, or its whole match if it has no groups, or None if it is not found."""
    try:
        match = regex.search(pattern, text, timeout=_PATTERN_SECONDS)
    except TimeoutError:
        raise CorpusmithError(f"The pattern {pattern} takes over {_PATTERN_SECONDS} s on one text.") from None
    return ((match[1] if match.re.groups else match[0]) or "").strip() if match else None


def with_cents(text: str, element: Element, mark: str) -> str:
    """Inserts the decimal mark that the text of a price such as `$12<sup>99</sup>` lacks."""
    small = (one for one in element.select("sup, small, [class*=cent], [class*=fraction]") if one is not element)
    if cents := next((one.text for one in small if re.fullmatch(r"\d\d", one.text)), None):
        return re.sub(rf"(?<=\d) ?(?={cents}(?![\d.,]))", mark, text, count=1)
    return text


def own_text(element: Element) -> str:
    return clean_line(element.node.text(deep=False, separator=" "))


def _whole_words(text: str) -> str:
    """Returns a pattern for the text that does not match inside a word, or at a number's dash or comma."""
    start = r"(?<![^\W\d])" if text[0].isalpha() else r"(?<!\w)" if text[0] in "-–" else ""
    end = r"(?![^\W\d])" if text[-1].isalpha() else r"(?!\d)" if text[-1] in ".," else ""
    return f"{start}{re.escape(text)}{end}"
