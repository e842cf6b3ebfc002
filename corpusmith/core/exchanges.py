"""An HTTP response as a WARC file keeps it."""

import base64
import hashlib
import re
import uuid
from collections.abc import Mapping
from dataclasses import dataclass

from isal import igzip

from corpusmith.core.content_coding import decompress

_MAX_DECODED_BYTES = 10_000_000
_NEW_CODING = re.compile(rb"^content-encoding:[ \t]*(br|zstd)[ \t]*\r$", re.IGNORECASE | re.MULTILINE)
_OF_ENCODED_BODY = re.compile(rb"^(?=content-(?:encoding|length):)", re.IGNORECASE | re.MULTILINE)


@dataclass(slots=True)
class Exchange:
    """One HTTP response as it came, except that brotli and zstd, which few WARC readers know, are decoded."""

    url: str
    address: str
    date: str
    head: bytes
    """The status line and the headers, up to and with the blank line."""
    body: bytes
    is_chunked: bool
    is_whole: bool

    def __post_init__(self) -> None:
        """Decodes now, so that a batch's size is what it will write. Headers are renamed as Common Crawl does."""
        coding = _NEW_CODING.search(self.head) if self.is_whole else None
        content, ended = decompress(self.body, coding[1].decode(), _MAX_DECODED_BYTES) if coding else (b"", False)
        if ended and len(content) <= _MAX_DECODED_BYTES:
            length = b"" if self.is_chunked else b"Content-Length: %d\r\n" % len(content)
            self.head = _OF_ENCODED_BODY.sub(b"X-Crawler-", self.head).removesuffix(b"\r\n") + length + b"\r\n"
            self.body = content

    def record(self) -> bytes:
        """One gzip member. The HTTP client has joined the chunks of a chunked body, so it is written as one."""
        framed = (b"%x\r\n%b\r\n" % (len(self.body), self.body) if self.body else b"") + b"0\r\n\r\n"
        block = self.head + (framed if self.is_chunked else self.body)
        fields = {
            "WARC-Date": self.date,
            "WARC-Target-URI": self.url,
            "WARC-IP-Address": self.address,
            **({} if self.is_whole else {"WARC-Truncated": "length"}),
            "Content-Type": "application/http; msgtype=response",
        }
        return igzip.compress(warc_record("response", fields, block), 1)


def warc_record(kind: str, fields: Mapping[str, str], block: bytes) -> bytes:
    all_fields = {
        "WARC-Type": kind,
        "WARC-Record-ID": f"<urn:uuid:{uuid.uuid4()}>",
        **fields,
        "WARC-Block-Digest": f"sha1:{base64.b32encode(hashlib.sha1(block).digest()).decode()}",
        "Content-Length": len(block),
    }
    head = "WARC/1.1\r\n" + "".join(f"{name}: {value}\r\n" for name, value in all_fields.items())
    return b"%b\r\n%b\r\n\r\n" % (head.encode(), block)
