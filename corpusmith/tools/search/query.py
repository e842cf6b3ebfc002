"""The query language."""

import re
from dataclasses import dataclass
from unicodedata import normalize

from corpusmith.core.errors import UsageError
from corpusmith.core.urls import host_of, normalise
from corpusmith.tools.tokens import WORD_PART

_MAX_CHARACTERS, _MAX_NESTING, _SHORTEST_PREFIX = 1000, 20, 2
_QUOTES = '"„“”«»'
_LEXEME = re.compile(
    rf"[()]|-(?=[^\s)-])|(?:(?i:title|site|lang):)?[{_QUOTES}][^{_QUOTES}]*[{_QUOTES}]?|[^\s(){_QUOTES}]+"
)


class QueryError(UsageError):
    """A query is malformed or too broad. `cause` completes a sentence that begins "The query"."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"The query {cause}.")


@dataclass(frozen=True, slots=True)
class Words:
    """One word in any of its forms, or words in a row as they are spelled."""

    words: tuple[str, ...]
    is_literal: bool
    is_prefix: bool = False
    in_title: bool = False


@dataclass(frozen=True, slots=True)
class FieldTerm:
    """A `site:` or `lang:` condition."""

    field: str
    value: str


@dataclass(frozen=True, slots=True)
class Not:
    """Matches the pages that its part does not."""

    part: "QueryNode"


@dataclass(frozen=True, slots=True)
class AllOf:
    """Matches the pages that all its parts match."""

    parts: "tuple[QueryNode, ...]"


@dataclass(frozen=True, slots=True)
class AnyOf:
    """Matches the pages that any of its parts matches."""

    parts: "tuple[QueryNode, ...]"


QueryNode = Words | FieldTerm | Not | AllOf | AnyOf


def parse_query(text: str, *, literally: bool = False) -> QueryNode:
    """Raises QueryError. `literally` reads each word as if it were in quotes."""
    if len(text) > _MAX_CHARACTERS:
        raise QueryError(f"is longer than {_MAX_CHARACTERS:,} characters")
    parser = _Parser(text.encode(errors="replace").decode(), literally)
    node = parser.any_of(depth=0)
    if parser.lexemes:
        raise QueryError("has a ) with no ( before it")
    return node


def languages_in(node: QueryNode) -> list[str]:
    if isinstance(node, AllOf | AnyOf):
        return [language for part in node.parts for language in languages_in(part)]
    return [node.value] if isinstance(node, FieldTerm) and node.field == "lang" else []


class _Parser:
    def __init__(self, text: str, literally: bool) -> None:
        self._literally = literally
        if re.search(rf"[{_QUOTES}]\*", text):
            raise QueryError("has a * after a quotation mark. Put it inside")
        # Stray punctuation says nothing.
        self.lexemes = [
            lexeme
            for lexeme in reversed(_LEXEME.findall(re.sub(r" \|\|? ", " OR ", text)))
            if WORD_PART.search(lexeme) or lexeme in "()-" or lexeme[0] in _QUOTES
        ]
        self._last = ""

    def any_of(self, depth: int) -> QueryNode:
        parts = [self._all_of(depth)]
        while self._takes("OR"):
            parts.append(self._all_of(depth))
        return parts[0] if len(parts) == 1 else AnyOf(tuple(parts))

    def _all_of(self, depth: int) -> QueryNode:
        parts = [self._one(depth)]
        while self.lexemes and self.lexemes[-1] not in ("OR", ")"):
            self._takes("AND")
            parts.append(self._one(depth))
        return parts[0] if len(parts) == 1 else AllOf(tuple(parts))

    def _one(self, depth: int) -> QueryNode:
        if depth > _MAX_NESTING:
            raise QueryError(f"is nested more than {_MAX_NESTING} deep")
        if not self.lexemes or self.lexemes[-1] in ("AND", "OR", ")"):
            place = f" after {self._last}" if self._last else f" before {self.lexemes[-1]}" if self.lexemes else ""
            raise QueryError(f"needs a word{place}")
        if self._takes("NOT") or self._takes("-"):
            return Not(self._one(depth + 1))
        if self._takes("("):
            inner = self.any_of(depth + 1)
            if not self._takes(")"):
                raise QueryError("has a ( that is never closed")
            return inner
        return self._leaf(self.lexemes.pop())

    def _takes(self, lexeme: str) -> bool:
        if found := self.lexemes[-1:] == [lexeme]:
            self._last = self.lexemes.pop()
        return found

    def _leaf(self, lexeme: str) -> QueryNode:
        name, colon, value = lexeme.partition(":")
        field = name.lower() if colon and name.lower() in ("title", "site", "lang") else ""
        text = value if field else lexeme
        if not text:
            raise QueryError(f"needs one value right after {field}:, with no space or bracket")
        if (is_quoted := text[0] in _QUOTES) and (len(text) == 1 or text[-1] not in _QUOTES):
            raise QueryError("has a quotation mark that is never closed")
        text = text.strip(_QUOTES)
        if field == "site":
            if not (url := normalise(text if "://" in text else f"http://{text.lstrip('*.')}")):
                raise QueryError(f"has site:{text}, which is no host name")
            return FieldTerm(field, host_of(url))
        if field == "lang":
            if not re.fullmatch("[a-zA-Z]{2,3}", text):
                raise QueryError(f"has lang:{text}, but a language is a code such as cs or en")
            return FieldTerm(field, text.lower())
        return self._words(text, is_quoted, in_title=field == "title")

    def _words(self, text: str, is_quoted: bool, *, in_title: bool) -> Words:
        words, is_prefix = tuple(WORD_PART.findall(normalize("NFC", text))), text.endswith("*")
        if not words:
            raise QueryError("has no word between its quotation marks")
        if "*" in text.rstrip("*") or (is_prefix and len(words[-1]) < _SHORTEST_PREFIX):
            raise QueryError(f"has {text}, but * may only end a word of {_SHORTEST_PREFIX} letters or more")
        return Words(words, is_quoted or is_prefix or len(words) > 1 or self._literally, is_prefix, in_title)
