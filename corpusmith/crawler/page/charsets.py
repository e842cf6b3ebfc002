"""Which charset a page is in. Labels are often wrong, so what is not Unicode is told by its bytes, by chardet."""

import codecs
import re
from contextlib import suppress

from frostwork.encoding import bom_encoding, codec_name, declared_encoding, decode
from w3lib.encoding import html_encoding

_COMMON = {
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258", "cp874", "cp866"),
    *("iso8859-2", "iso8859-5", "iso8859-6", "iso8859-7", "iso8859-8", "koi8-r", "koi8-u"),
    *("gb18030", "big5hkscs", "cp932", "euc_jp", "iso2022_jp", "cp949"),
}
_NEVER_DETECTED = {None, "utf-8", "utf-16-le", "utf-16-be", "replacement", "x-user-defined"}
_SINGLE_BYTE = re.compile("cp125|cp8|iso8859|koi8|mac")
_DECLARATION = re.compile(rb"charset|encoding", re.IGNORECASE)
_UNREAD = re.compile("[\x80-\x9f\ufffd]")
_NEAR_TIE = 0.002
_ESCAPE_TO_KANJI = b"\x1b$B"


def to_utf8(body: bytes, content_type: str, url: str) -> tuple[str, bytes]:
    """The charset by its name in Python, and the body in UTF-8 with no byte order mark."""
    label = html_encoding(content_type, body, url=url)
    if bom := bom_encoding(body):
        return label, decode(body[bom[1] :], label).encode()
    if label.startswith("utf-16") and b"\0" in body:
        return label, decode(body, label).encode()
    if body.isascii() and _ESCAPE_TO_KANJI not in body:  # the label still tells how to send queries and forms
        return "utf-8" if label in _NEVER_DETECTED else label, body
    if not body.isascii() and _is_readable(text := decode(body, "utf-8")):
        return "utf-8", text.encode() if "\ufffd" in text else body
    charset = _detected(body, label)
    return charset, decode(body, charset).encode()


def _is_readable(text: str) -> bool:
    """A teaser that was cut inside a letter leaves a stray byte, which must not cost the page."""
    return "\ufffd" not in text or 2 * text.count("\ufffd") <= len(text) - len(text.encode("ascii", "ignore"))


def _detected(body: bytes, label: str) -> str:
    """A charset that the page names is always a candidate, and wins a near tie if it can read every byte."""
    import chardet

    named = {str(name) for name in {label, codec_name(declared_encoding(body) or label)} - _NEVER_DETECTED}
    # chardet would rule a charset out for one stray byte, and believe the page's own label.
    if label in named and _is_readable(text := body.decode(label, "replace")) and "\ufffd" in text:
        body = text.replace("\ufffd", "").encode(label, "ignore")
    sample = _DECLARATION.sub(b"", body)
    ranked = chardet.detect_all(sample, ignore_threshold=True, include_encodings=_COMMON | named, max_bytes=len(body))
    least = ranked[0]["confidence"] - _NEAR_TIE
    tied = [codec_name(one["encoding"] or label) or label for one in ranked if one["confidence"] >= least]
    return next((name for name in tied if name in named and not _UNREAD.search(decode(body, name))), tied[0])


def read_again(source: bytes, charset: str, url: str) -> tuple[str, bytes]:
    """The same for a source that was turned into UTF-8 from `charset`, perhaps wrongly."""
    # Only these have lost nothing, and only if they could read each byte.
    if _SINGLE_BYTE.match(charset) and "\ufffd".encode() not in source:
        with suppress(LookupError, UnicodeError):
            table = codecs.charmap_build(decode(bytes(range(256)), charset))
            return to_utf8(codecs.charmap_encode(source.decode(), "strict", table)[0], f"; charset={charset}", url)
    return charset, source
