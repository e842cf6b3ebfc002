"""Which charset a page is in. Labels are often wrong, so what is not Unicode is told by its bytes, by chardet."""

import codecs
import re
from contextlib import suppress

from frostwork.encoding import autodetect_encoding, bom_encoding, codec_name, declared_encoding, decode
from w3lib.encoding import html_encoding

from corpusmith.page.damage import is_damaged

_COMMON = {
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258", "cp874", "cp866"),
    *("iso8859-2", "iso8859-5", "iso8859-6", "iso8859-7", "iso8859-8", "koi8-r", "koi8-u"),
    *("gb18030", "big5hkscs", "cp932", "euc_jp", "cp949"),
}
_NEVER_DETECTED = {None, "utf-8", "utf-16-le", "utf-16-be", "replacement", "x-user-defined"}
_SINGLE_BYTE = re.compile("cp125|cp8|iso8859|koi8|mac")
_UNSEEN = re.compile(rb"<!--.*?(?:-->|$)|<(script|style)\b.*?(?:</\1|$)", re.DOTALL | re.IGNORECASE)
_BEYOND_ASCII, _CONTROL = re.compile(rb"[\x80-\xff]+"), re.compile("[\x80-\x9f]")
_MOST_STRAYS, _LEAST_LETTERS, _CLEARLY_BETTER = 3, 3, 0.005
_ESCAPE_TO_KANJI = b"\x1b$B"


def to_utf8(body: bytes, content_type: str, url: str) -> tuple[str, bytes]:
    """The charset by its name in Python, and the body in UTF-8 with no byte order mark."""
    bom = bom_encoding(body)
    if not (bom or body.isascii()) and _is_utf8(body):
        return "utf-8", body
    label = html_encoding(content_type, body, url=url)
    if bom:
        return label, decode(body[bom[1] :], label).encode()
    if label.startswith("utf-16") and b"\0" in body:
        return label, decode(body, label).encode()
    if not body.isascii():
        # What a reader sees decides: a comment or a script is often pasted from a file in another charset.
        sample = _passages(_UNSEEN.sub(b" ", body)) or _passages(body)
        is_utf8 = _is_utf8_with_strays(sample, label)
        charset = "utf-8" if is_utf8 else _detected(sample, label, declared_encoding(body))
    elif _ESCAPE_TO_KANJI in body:
        charset = "iso2022_jp"
    else:  # the label still tells how to send queries and forms
        return "utf-8" if label in _NEVER_DETECTED else label, body
    return charset, decode(body, charset).encode()


def _is_utf8(body: bytes) -> bool:
    """Several times as quick as decoding it. The call forgives a last character that is cut off."""
    return body[-1:].isascii() and autodetect_encoding(body) == "UTF-8"


def _passages(body: bytes) -> bytes:
    """Those that are not ASCII. Among English markup and menus, a detector would take the page for English."""
    return b"\n".join(passage for passage in body.replace(b">", b"<").split(b"<") if not passage.isascii())


def _is_utf8_with_strays(body: bytes, label: str) -> bool:
    """A teaser that was cut inside a letter, or an old footer, must not cost the page."""
    runs = decode(b" ".join(_BEYOND_ASCII.findall(body)), "utf-8").split(" ")
    broken, strays = sum("\ufffd" in run for run in runs), sum(run.count("\ufffd") for run in runs)
    return (label == "utf-8" and 10 * (len(runs) - broken) >= broken) or sum(map(len, runs)) >= 2 * strays


def _detected(body: bytes, label: str, declared: str | None) -> str:
    """A charset that the page names holds if it gives sound text, unless many letters clearly fit another better."""
    import chardet

    named = {str(name) for name in {label, codec_name(declared or label)} - _NEVER_DETECTED}
    # chardet would rule a charset out for one stray byte.
    if label in named and 0 < (text := body.decode(label, "replace")).count("\ufffd") <= _MOST_STRAYS:
        body = text.replace("\ufffd", "").encode(label, "ignore")
    ranked = chardet.detect_all(body, ignore_threshold=True, include_encodings=_COMMON | named, max_bytes=len(body))
    fits = {codec_name(one["encoding"] or label) or label: one["confidence"] for one in reversed(ranked)}
    best = codec_name(ranked[0]["encoding"] or label) or label
    # It goes by a page's language, which says nothing of a foreign name's letters.
    letters = {letter for letter in set(decode(body, best).lower()) if letter.isalpha() and not letter.isascii()}
    is_weak = len(letters) < _LEAST_LETTERS or ranked[0]["language"] == "en"
    for name in sorted(named, key=lambda name: (-fits.get(name, 0), name != label)):
        if (is_weak or fits.get(name, -1) >= fits[best] - _CLEARLY_BETTER) and _is_sound(decode(body, name)):
            return name
    return best


def _is_sound(text: str) -> bool:
    return not (_CONTROL.search(text) or is_damaged(text))


def read_again(source: bytes, charset: str, url: str) -> tuple[str, bytes]:
    """The same for a source that was turned into UTF-8 from `charset`, perhaps wrongly."""
    # Only these have lost nothing, and only if they could read each byte.
    if _SINGLE_BYTE.match(charset) and "\ufffd".encode() not in source:
        with suppress(LookupError, UnicodeError):
            table = codecs.charmap_build(decode(bytes(range(256)), charset))
            return to_utf8(codecs.charmap_encode(source.decode(), "strict", table)[0], f"; charset={charset}", url)
    return charset, source
