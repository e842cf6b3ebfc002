"""Start URLs and host names as people type and save them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from w3lib.encoding import read_bom

from corpusmith.core.errors import UsageError
from corpusmith.core.sites import has_known_suffix, is_address
from corpusmith.core.urls import MAX_URL_LENGTH, host_of, normalise

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+([/?#]|$))", re.IGNORECASE)
_COMMENT = re.compile(r"(^|\s)#.*")
_SEPARATOR = re.compile(r"\s+|[,;](?=https?://)", re.IGNORECASE)
_WRAPPING = ",;\"'<>\u201c\u201d\u201e\ufeff\u200b"


@dataclass(frozen=True, slots=True)
class BadUrl:
    """Text that was meant as a start URL, and why it is none."""

    text: str
    cause: str

    def __str__(self) -> str:
        return f'"{self.text[:200]}" is not used as a start URL: {self.cause}'


def parse_line(line: str) -> list[str | BadUrl]:
    """The normal form of each URL on a line."""
    line = (_COMMENT.sub("", line) if "#" in line else line).strip()
    words = [word for part in _SEPARATOR.split(line) if (word := part.strip(_WRAPPING))]
    found = [_parse(word) for word in words]
    for index, word in enumerate(words[1:], 1):
        if isinstance(found[index], BadUrl) and isinstance(found[index - 1], str) and "://" not in word:
            return [BadUrl(line, "it holds a space. Write that as %20, or put one URL on each line")]
    return found


def _parse(word: str) -> str | BadUrl:
    if "\ufffd" in word or "\0" in word:
        return BadUrl(word, "the file is not UTF-8. Save it as UTF-8")
    bare = not _SCHEME.match(word)
    # A server that prefers HTTPS redirects there.
    url = normalise(f"http://{word}" if bare else word)
    if url is None or (bare and ("@" in word.partition("/")[0] or word.startswith(("/", ".")))):
        return BadUrl(word, "it is no valid http or https URL")
    host = host_of(url)
    if "," in host or ";" in host or host in ("http", "https"):
        return BadUrl(word, "it has no valid host name")
    if bare and not (host == "localhost" or (is_address(host) and host in word) or has_known_suffix(host)):
        return BadUrl(word, "it does not begin with http://, https:// or a known domain")
    if len(url) > MAX_URL_LENGTH:
        return BadUrl(word, f"it is longer than {MAX_URL_LENGTH} characters")
    return url


def read_file(path: Path) -> Iterator[tuple[int, str | BadUrl]]:
    """Each URL of a list with its line number, in a stream."""
    with path.open("rb") as file:
        encoding, _ = read_bom(file.read(4))
    with path.open(encoding=encoding or "utf-8", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            for found in parse_line(line.lstrip("\ufeff")):
                yield number, found


def spellings_of(typed: str) -> list[str]:
    """The URLs that someone who asks about `typed` may mean: without a scheme, it can have either."""
    prefixes = [""] if _SCHEME.match(typed.strip()) else ["http://", "https://"]
    return [url for prefix in prefixes if (url := normalise(prefix + typed.strip()))]


class BadHostError(UsageError, ValueError):
    """Text is no host name. As a ValueError it also serves the types of options."""


def host_name(text: str) -> str:
    """The normal form of a host's name, given alone or in a URL."""

    typed = re.split("[/?#]", text.strip().split("://", 1)[-1])[0]
    if re.search(r"[\s,;|]", typed):
        raise BadHostError(f"{text!r} is not one host name. Give each as an argument of its own")
    if re.match(r"\*?\.\w", typed):
        raise BadHostError(f"{text!r} is no host name. Write {typed.lstrip('*.')}, without a pattern")
    host = host_of(urls[0]) if (urls := spellings_of(text)) else ""
    # A browser would make an address of `127.1`, and a login of what precedes an @.
    is_guessed = (is_address(host) and host[0] != "[" and host not in typed) or ("@" in typed and "://" not in text)
    if is_guessed or not re.fullmatch(r"[\w-]+(\.[\w-]+)*|\[.*\]", host):
        raise BadHostError(f"{text!r} is no host name")
    return host
