"""Which charset a page is in. Its header and its <meta> tag are often wrong, so its bytes have a say too.

The detector is chardetng, Firefox's. Believed blindly, it would spoil rightly labelled pages that have few accents.
"""

import codecs
import re
from collections import Counter
from contextlib import suppress

from frostwork.encoding import autodetect_encoding, bom_encoding, codec_name, declared_encoding, decode
from w3lib.encoding import html_encoding

from corpusmith.crawler.page.language import fluency

# The detector never names these, so its other answer says nothing against them.
_UNDETECTABLE = ("iso8859-3", "iso8859-10", "iso8859-14", "iso8859-16", "mac-roman", "mac-cyrillic")
_WITHOUT_ASCII = ("utf-16-le", "utf-16-be", "replacement")
_SINGLE_BYTE = re.compile("cp125|cp8|iso8859|koi8|mac")
_SEPARATORS = bytes.maketrans(b'<>"', b"   ")  # no charset uses these bytes inside a character
_SAMPLE_BYTES = 20_000
_UNLIKELY = re.compile(
    r"""[\x80-\x9f\ufffd] | ¤  # ISO-8859-15 has the euro there
    | [а-я][А-Я] | [A-Za-z][Ѐ-џ] | [Ѐ-џ][a-z] | [À-ÿ]{4}  # another script
    | [ŁŠĽЈг]\d | \b[ŠŽŤť]\b | [A-Za-z]Ž\b  # a letter for £, ©, ® or «
    | [a-z][¨¹³¾±¶¿][a-z]  # a symbol for a letter""",
    re.VERBOSE,
)
_BASE_FLUENCY, _WEIGHT_OF_FLAWS, _WORTH_OF_A_VOTE = 300, 4, 1.02


def to_utf8(body: bytes, content_type: str, url: str) -> tuple[str, bytes]:
    """The charset by its name in Python, and the body in UTF-8 with no byte order mark."""
    if bom := bom_encoding(body):
        charset, body = bom[0], body[bom[1] :]
    # The detector forgives a last character that is cut off.
    elif (detected := autodetect_encoding(body)) == "UTF-8" and not body.isascii() and body[-1:].isascii():
        return "utf-8", body
    else:
        charset = _charset_of(body, detected, html_encoding(content_type, body, url=url))
    return str(codec_name(charset)), decode(body, charset).encode()


def read_again(source: bytes, charset: str, url: str) -> tuple[str, bytes]:
    """The same for a source that was turned into UTF-8 from `charset`, perhaps wrongly."""
    # Only these have lost nothing, and only if they could read each byte.
    if _SINGLE_BYTE.match(charset) and "\ufffd".encode() not in source:
        with suppress(LookupError, UnicodeError):
            table = codecs.charmap_build(decode(bytes(range(256)), charset))
            return to_utf8(codecs.charmap_encode(source.decode(), "strict", table)[0], f"; charset={charset}", url)
    return charset, source


def _charset_of(body: bytes, detected: str, labelled: str) -> str:
    """`labelled` is what a browser would take."""
    if labelled.startswith("utf-16") and b"\0" in body:
        return labelled
    if body.isascii():  # the label still tells how to send queries and forms
        return "iso2022_jp" if b"\x1b$B" in body else "utf-8" if labelled in _WITHOUT_ASCII else labelled
    if _is_mostly_utf8(body):
        return "utf-8"
    declared = codec_name(declared_encoding(body) or labelled)
    names = declared, labelled, labelled if declared in _UNDETECTABLE else codec_name(detected)
    votes = Counter(name for name in names if name and name not in _WITHOUT_ASCII)
    if len(votes) <= 1:
        return next(iter(votes), detected)
    words = dict.fromkeys(word for word in body.translate(_SEPARATORS).split() if not word.isascii())
    sample = b" ".join(words)[:_SAMPLE_BYTES]
    return max(votes, key=lambda name: _plausibility(decode(sample, name)) * _WORTH_OF_A_VOTE ** votes[name])


def _is_mostly_utf8(body: bytes) -> bool:
    """One stray byte, as in a teaser that was cut inside a letter, makes the detector rule UTF-8 out."""
    text = body.decode(errors="replace")
    return 2 * text.count("\ufffd") <= _beyond_ascii(text)


def _plausibility(text: str) -> float:
    sound_share = 1 - len(_UNLIKELY.findall(text)) / max(_beyond_ascii(text), 1)
    return (_BASE_FLUENCY + fluency(text)) * float(max(sound_share, 0) ** _WEIGHT_OF_FLAWS)


def _beyond_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))
