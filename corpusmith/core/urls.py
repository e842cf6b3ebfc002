"""A URL's normal form: one spelling for all that name the same page."""

import re
import string
from urllib.parse import quote

import ada_url
import xxhash

MAX_URL_LENGTH = 4096
_MAX_HOST_LENGTH = 253

_PARTS = re.compile(r"(https?)://(?:[^/@]*@)?(\[[^\]]*\]|[^/:]*)(:\d+)?(/[^?#]*)(?:\?([^#]*))?")
_ESCAPE = re.compile(r"%([0-9A-Fa-f]{2})?")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_PRINTABLE_ASCII = bytes(range(0x20, 0x7F))
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid)=[^/;]*", re.IGNORECASE)
_NOISE_PARAMETER = re.compile(
    r"""(?: utm_\w+ | [gd]clid | gclsrc | [gw]braid | gad_source | fbclid | msclkid | yclid | ttclid | twclid | igshid
          | srsltid | sznclid | mc_[ce]id | _g[al] | _hsenc | _hsmi | mkt_tok | (?:mtm|pk)_(?:campaign|source|medium)
          | phpsessid | jsessionid | aspsessionid\w* | oscsid | zenid | cftoken )(?:=|$)
        # These names also select content, so only a value as long as a token counts.
      | (?: sessid | session_?id )=[\w-]{24,}$""",
    re.IGNORECASE | re.VERBOSE,
)
_SID = re.compile(r"(?<=[?&])sid=([\w-]{24,})(?:&|$)", re.IGNORECASE)


def resolve(link: str, base: str | None = None) -> str | None:
    """The absolute URL that a browser makes of a link, or None if it makes none."""
    try:
        return ada_url.join_url(base, link) if base else ada_url.normalize_url(link)
    except ValueError:
        return None


def normalise(link: str, base: str | None = None) -> str | None:
    """The normal form of a link, or None unless it is a valid http(s) URL."""
    absolute = resolve(link, base)
    if absolute is None or not (parts := _PARTS.match(absolute)):
        return None
    scheme, host, port, path, query = parts.groups("")
    host = host.rstrip(".")
    if not 0 < len(host) <= _MAX_HOST_LENGTH:
        return None
    if "%" in path or ";" in path:
        path = _PATH_SESSION.sub("", _ESCAPE.sub(_respell, path))
    if query:
        parameters = _ESCAPE.sub(_respell, query).split("&")
        query = "&".join(pair for pair in parameters if pair and not _NOISE_PARAMETER.match(pair))
    url = f"{scheme}://{host}{port}{path}{'?' if query else ''}{query}"
    # What was taken out may have hidden a dot segment or a numeric host.
    return url if url == absolute else resolve(url)


def sid_of(url: str) -> str | None:
    """The value of a long `sid` parameter, which may be a session id or an article's id."""
    return found[1] if "?" in url and (found := _SID.search(url)) else None


def without_session(url: str) -> str:
    """A normal URL without its long `sid` parameter."""
    return _SID.sub("", url).rstrip("?&") if sid_of(url) else url


def as_requested(link: str, base: str | None = None) -> str | None:
    """A link in its own spelling, as a server may insist on it, but without a fragment or a login."""
    if (normal := normalise(link, base)) is None:
        return None
    return f"{origin_of(normal)}/{path_of(str(resolve(link, base)).partition('#')[0])}"


def with_fragment(link: str, base: str | None = None) -> str | None:
    """As requested, but for a browser: some sites keep their route in the fragment."""
    return requested + "".join(link.partition("#")[1:]) if (requested := as_requested(link, base)) else None


def _respell(escape: re.Match[str]) -> str:
    if escape[1] is None:
        return "%25"
    character = chr(int(escape[1], 16))
    return character if character in _UNRESERVED else escape[0].upper()


def origin_of(url: str) -> str:
    """Scheme, host and port of a normal URL."""
    return url[: url.index("/", 8)]


def path_of(url: str) -> str:
    """The path of a URL with its query, and without its first slash."""
    return url.split("/", 3)[3]


def host_of(url: str) -> str:
    authority = url.split("/", 3)[2]
    return authority if authority.endswith("]") else authority.rsplit(":", 1)[0]


def is_same_host(url: str, other: str) -> bool:
    """Whether two normal URLs have the same host, apart from `www.`"""
    return host_of(url).removeprefix("www.") == host_of(other).removeprefix("www.")


def port_of(url: str) -> int:
    port = origin_of(url).rpartition(":")[2]
    return int(port) if port.isdigit() else 443 if url.startswith("https") else 80


def signed_hash(text: str) -> int:
    """64 bits that fit a SQL BIGINT. Databases hold these, so the function never changes."""
    return xxhash.xxh3_64_intdigest(text.encode()) - 2**63


def escape_raw_bytes(raw: bytes) -> str:
    """Percent-escapes all but printable ASCII."""
    return quote(raw, _PRINTABLE_ASCII)
