"""Guards the parser against elements that are never closed.

Deep nesting takes time in its square. And the parser copies each open formatting element, such as <font>, into every
later paragraph, which takes memory in the product of the two.
"""

import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from corpusmith.core.outcomes import Outcome, PageError

MAX_NESTING = 10_000
_MAX_COPIES, _TAG_BYTES_A_COPY = 500_000, 200
# A page within both limits, as most are, takes a few hundred megabytes at worst, and is not checked.
_FEW_TAGS, _FEW_COPIED_BYTES = 2000, 300_000_000
_FORMATTING = b"b big code em font i nobr s small strike strong tt u".split()
# Elements that the next of their kind does not close.
_CONTAINERS = b"div span section article ul ol dl table blockquote center".split()
# Each of these closes all that is open in the nearest of those.
_ITEMS = {b"td": (b"table",), b"th": (b"table",), b"li": (b"ul", b"ol"), b"dd": (b"dl",), b"dt": (b"dl",)}
_TAG = re.compile(rb"<(/?)(%b)(?=([\s/][^<>]*+|>))" % b"|".join([*_FORMATTING, *_CONTAINERS, *_ITEMS]), re.IGNORECASE)


def _name_numbers() -> NDArray[np.int8]:
    """By the first two bytes of a tag's name: a number over 0 for formatting, and -1 for a container."""
    numbers = np.zeros(1 << 16, np.int8)
    for number, name in [*enumerate(_FORMATTING, 1), *((-1, name) for name in _CONTAINERS)]:
        for first in (name[0], name.upper()[0]):
            for second in name[1:2] + name[1:2].upper() or b" \t\n\f\r/>":
                numbers[first | second << 8] = number
    return numbers


_NAME_NUMBERS = _name_numbers()
_THIRD_LETTERS = np.array([0, *(name[2] if len(name) > 2 else 0 for name in _FORMATTING)], np.uint8)


def bounded(source: bytes) -> bytes:
    """The source, less the inline start tags that would cost too much. Raises PageError if it is too deep."""
    characters = np.frombuffer(source, np.uint8)
    opens_tag = characters[:-3] == ord("<")
    count = np.count_nonzero(opens_tag)
    if count <= _FEW_TAGS and count * len(source) <= _FEW_COPIED_BYTES:
        return source
    tags = opens_tag.nonzero()[0]
    closes = characters[1:].take(tags) == ord("/")
    before_names = tags + closes
    pairs = characters[2:].take(before_names).astype(np.uint16) << 8 | characters[1:].take(before_names)
    names = _NAME_NUMBERS.take(pairs)
    most_open = _MAX_COPIES // int(count - np.count_nonzero(closes) + 1)
    is_too_deep = count > MAX_NESTING and _depth(closes[names < 0]) > MAX_NESTING
    if is_too_deep or _open_formatting(source, tags, names, closes) > most_open:
        return _TAG.sub(_OpenElements(most_open).follow, source)
    return source


def _open_formatting(source: bytes, tags: NDArray[np.intp], names: NDArray[np.int8], closes: NDArray[np.bool]) -> int:
    """An estimate from above of the copies that one paragraph may cost."""
    alike = (names[:-1] > 0).nonzero()[0]
    # The third letter tells <code> from <col>, and <strong> from <stop>, which have no end tags.
    wanted = _THIRD_LETTERS.take(names.take(alike))
    third = np.frombuffer(source, np.uint8)[3:].take(tags.take(alike) + closes.take(alike)) | 0x20
    formatting = alike[(wanted == 0) | (wanted == third)]
    starts = tags.take(formatting)
    maybe_long = starts[tags[1:].take(formatting) - starts > _TAG_BYTES_A_COPY].tolist()
    longest = max((len(tag[3]) for start in maybe_long if (tag := _TAG.match(source, start))), default=0)
    # Sorted by name, so that stray end tags of one name make up for no start tags of another.
    return _depth(closes.take(formatting).take(names.take(formatting).argsort(kind="stable"))) * _copies(longest)


def _depth(closes: NDArray[np.bool]) -> int:
    """A quick estimate of the most that are open at once, which knows of no end but an end tag."""
    balance = (1 - 2 * closes).cumsum()
    return int((balance - np.minimum.accumulate(balance)).max(initial=0)) + 1


def _copies(tag_bytes: int) -> int:
    return 1 + tag_bytes // _TAG_BYTES_A_COPY


class _OpenElements:
    """Follows the tags in order, roughly as the parser will. Only a page that looks too costly needs it."""

    def __init__(self, most_formatting: int) -> None:
        self._most_formatting = most_formatting
        self._containers: list[bytes] = []
        self._counts: Counter[bytes] = Counter()
        self._formatting: list[dict[bytes, list[int]]] = [{}]
        """For the page and for each open table: by name, what each open formatting element costs a paragraph."""

    def follow(self, tag: re.Match[bytes]) -> bytes:
        """The tag's opening as it is, or that of <wbr>, which shows nothing and holds nothing."""
        name, formatting = tag[2].lower(), self._formatting[-1]
        if tag[1]:
            self._end(name)
        elif name in _ITEMS:
            self._close_inside(_ITEMS[name])
            if name in (b"td", b"th") and self._counts[b"table"]:
                formatting.clear()
        elif name in _FORMATTING:
            cost = _copies(len(tag[3]))
            if cost + sum(map(sum, formatting.values())) > self._most_formatting:
                return b"<wbr"
            formatting.setdefault(name, []).append(cost)
        elif len(self._containers) < MAX_NESTING // (2 if name == b"span" else 1):
            self._containers.append(name)
            self._counts[name] += 1
            if name == b"table":
                self._formatting.append({})
        elif name == b"span":
            return b"<wbr"
        else:
            raise PageError(Outcome.TOO_LARGE, f"its elements are nested over {MAX_NESTING:,} deep")
        return tag[0]

    def _end(self, name: bytes) -> None:
        if costs := self._formatting[-1].get(name):
            costs.pop()
        elif self._counts[name]:
            self._close_inside((name,))
            self._pop()

    def _close_inside(self, names: tuple[bytes, ...]) -> None:
        if any(self._counts[name] for name in names):
            while self._containers[-1] not in names:
                self._pop()

    def _pop(self) -> None:
        name = self._containers.pop()
        self._counts[name] -= 1
        if name == b"table":
            self._formatting.pop()
