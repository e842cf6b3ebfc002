"""Generates small, plain pages of pseudo-words, labelled by construction.

The labelled sets hold large commercial pages. Without these, the network would never see a page written by hand.
"""

from collections.abc import Callable
from random import Random

from corpusmith.page.text import clean_line

_ALPHABETS = ("aaeeiioubcdfghklmnprstvz", "aáeéěiíoubcčdhklmnprřsštvzž", "аеиоубвгдклмнпрстя", "ابتجدرسعفقلمنهوي")
_HAN = "".join(map(chr, range(0x4E00, 0x4F00)))
_CONTENT = ("", "", "", "main", "article", "div", "section", 'div id="content"', 'div class="text"', 'div class="main"')
_MENUS = ("nav", "nav", "header", "div", "p", "center", 'div class="menu"', 'div id="menu"', 'div id="nav"')
_FOOTERS = ("footer", "footer", "footer", 'div class="footer"', 'div id="footer"', 'p class="footer"')
_BANNERS = ("cookie-banner", "cookies", "cookie", "cookie-notice", "consent", "cookie-bar", "cookie-consent", "gdpr")
_ASIDES = ("aside", 'div class="sidebar"', 'div id="sidebar"', 'div class="related"')


def _wrap(opening: str, inner: str) -> str:
    return f"<{opening}>{inner}</{opening.split()[0]}>" if opening else inner


class PlainPage:
    """One random page: its `html`, and the set of its `wanted` paragraphs."""

    def __init__(self, seed: int) -> None:
        self._random = random = Random(seed)
        self._alphabet = _HAN if self._chance(0.05) else random.choices(_ALPHABETS, (6, 2, 1, 1))[0]
        self._punctuated = self._chance(0.65)
        self._longest = random.choice((4, 8, 15, 30, 60, 120, 300))
        self.wanted: set[str] = set()
        self.html = self._page()

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _some(self, make: Callable[[], str], least: int, most: int, separator: str = "") -> str:
        return separator.join(make() for _ in range(self._random.randint(least, most)))

    def _word(self) -> str:
        if self._chance(0.03):
            return str(self._random.randrange(3000))
        return "".join(self._random.choices(self._alphabet, k=self._random.randint(2, 9)))

    def _phrase(self, most: int = 3) -> str:
        phrase = self._some(self._word, 1, most, " ")
        return phrase.capitalize() if self._punctuated or self._chance(0.3) else phrase

    def _prose(self, most: int) -> str:
        words = [self._word() for _ in range(self._random.randint(max(2, most // 4), most))]
        if not self._punctuated:
            return " ".join(words)
        joints = self._random.choices((" ", ", ", ". "), (12, 1, 1), k=len(words) - 1)
        text = "".join(word + joint for word, joint in zip(words, [*joints, "."], strict=True))
        return ". ".join(sentence.capitalize() for sentence in text.split(". "))

    def _want(self, text: str) -> str:
        self.wanted.add(clean_line(text))
        return text

    def _link(self) -> str:
        return f'<a href="/page">{self._phrase()}</a>'

    def _links(self) -> str:
        if self._chance(0.35):
            return _wrap("ul", self._some(lambda: _wrap("li", self._link()), 1, 9))
        return self._some(self._link, 1, 7, self._random.choice((" ", " ", " | ", "<br>")))

    def _paragraph(self) -> str:
        words = self._want(self._prose(self._longest if self._chance(0.8) else 8)).split(" ")
        if len(words) > 5 and self._chance(0.25):
            index = self._random.randrange(len(words))
            words[index] = _wrap(self._random.choice(('a href="/page"', 'a href="/page"', "b", "em")), words[index])
        return " ".join(words)

    def _insert(self) -> str:
        """Something between paragraphs: a heading, a list, a table, code, steps or a help entry."""

        def items(tag: str, least: int, most: int, words: int) -> str:
            return self._some(lambda: _wrap(tag, self._want(self._phrase(words))), least, most)

        columns = self._random.randint(2, 4)
        match self._random.randrange(8):
            case 0:
                return _wrap(self._random.choice(("ul", "ol")), items("li", 2, 6, 8))
            case 1:
                return _wrap("table", self._some(lambda: _wrap("tr", items("td", columns, columns, 3)), 2, 6))
            case 2:
                return _wrap("pre", self._some(lambda: self._want(f"{self._word()}({self._word()})"), 1, 5, "\n"))
            case 3:
                return _wrap("blockquote", self._paragraph())
            case 4:
                return _wrap("ol", self._some(lambda: _wrap("li", items("p", 1, 1, 12)), 2, 5))
            case 5:
                return self._some(self._help_entry, 1, 5)
        return items(self._random.choice(("h2", "h3", "h4")), 1, 1, 5)

    def _help_entry(self) -> str:
        title = _wrap(self._random.choice(("", 'a href="/page"')), self._want(self._phrase(4)))
        entry = _wrap(self._random.choice(("h2", "h3")), title) + self._some(
            lambda: _wrap("p", self._want(self._prose(15))), 1, 2
        )
        return _wrap(self._random.choice(("", "div", "div", "section")), entry)

    def _content(self) -> str:
        tag = self._random.choice(("p", "p", "p", "p", "div", ""))
        ending = "" if tag else self._random.choice(("<br>", "<br><br>"))
        inserts = self._random.choice((0, 0, 0.4, 0.8))

        def passage() -> str:
            return _wrap(tag, self._paragraph()) + ending + (self._insert() if self._chance(inserts) else "")

        heading = self._random.choice(("h1", "h1", "h1", "h2"))
        title = _wrap(heading, self._want(self._phrase(7))) if self._chance(0.75) else ""
        return title + self._some(passage, 1, 300 if self._chance(0.005) else self._random.choice((1, 3, 5, 5, 12)))

    def _boilerplate(self, probability: float, openings: tuple[str, ...]) -> str:
        if not self._chance(probability):
            return ""
        sign = self._random.choice(("", "© " if openings is _FOOTERS else ""))
        text = sign + self._prose(self._random.choice((5, 25)))
        links = self._random.choice(("", "", " " + self._link(), self._links()))
        return _wrap(self._random.choice(openings), _wrap(self._random.choice(("", "p")), text) + links)

    def _page(self) -> str:
        random = self._random
        menu = self._links() if self._chance(0.8) else ""
        content = _wrap(random.choice(_CONTENT), self._content())
        if self._chance(0.15):
            top = _wrap("table", _wrap("tr", _wrap("td", menu) + _wrap("td", content)))
        else:
            top = _wrap(random.choice(_MENUS), menu) + content
        parts = [top, self._boilerplate(0.15, _ASIDES), self._boilerplate(0.7, _FOOTERS)]
        if self._chance(0.25):
            parts.insert(1, _wrap(random.choice(("div", "p", "center")), self._links()))
        banners = tuple(f'div {attribute}="{name}"' for attribute in ("id", "class") for name in _BANNERS)
        parts.insert(random.choice((0, 1, len(parts))), self._boilerplate(0.3, banners))
        return _wrap("body", _wrap(random.choice(("", "", "div", 'div id="page"')), "".join(parts)))
