"""The kinds of value that settings take, read the ways that people type them."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import regex
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ByteSize,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
)
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from corpusmith.settings import start_urls
from corpusmith.settings.filters import Filter

_DECIMAL, _WHOLE = r"\d*[.,]?\d+", r"\d+([ ,._']\d{3})*"


@dataclass(frozen=True, slots=True)
class Kind:
    """How one type of value is described in error messages, in --help and in the XSD."""

    expects: str
    """Completes "it must be ..." in an error message."""
    metavar: str
    xsd_pattern: str = ".*"
    splits: bool = False
    """One element may hold several values, apart by spaces or commas."""

    def values_in(self, text: str) -> list[str]:
        return re.findall(r"[^\s,;]+", text) if self.splits else [text]

    def demand(self, error: ErrorDetails) -> str:
        """What a refused value must be, with the cause if its validator gave one."""
        cause = str(error.get("ctx", {}).get("error", ""))
        return f"must be {self.expects}: {cause}" if cause else f"must be {self.expects}"


def parts_of(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in get_args(annotation):
        yield from parts_of(argument)


def kind_of(field: FieldInfo) -> Kind:
    kinds = [part for part in (*parts_of(field.annotation), *field.metadata) if isinstance(part, Kind)]
    return kinds[-1] if kinds else Kind("some text", "TEXT")


def read_as(kind: Any, text: str) -> Any:
    """One value of one of the kinds below. Raises ValueError with what it must be."""
    try:
        return TypeAdapter(kind).validate_python(text)
    except ValidationError as error:
        last = [part for part in kind.__metadata__ if isinstance(part, Kind)][-1]
        raise ValueError(f"{text!r} {last.demand(error.errors()[0])}") from None


def _decimal(text: Any) -> Any:
    if not isinstance(text, str):
        return text
    if re.match(r"[1-9]\d{0,2},\d{3}(?!\d)", text):
        raise ValueError("the comma could mark decimals or thousands")
    return text.replace(",", ".")


def _seconds(text: Any) -> Any:
    return _decimal(re.sub(r"(?<=\d)\s*s$", "", text)) if isinstance(text, str) else text


def _whole_number(text: Any) -> Any:
    grouped = isinstance(text, str) and re.fullmatch(r"[1-9]\d{0,2}([\s,._']\d{3})+", text)
    return re.sub(r"\D", "", text) if grouped else text


def _size(text: Any) -> Any:
    if isinstance(text, str) and not re.fullmatch(r"[\d.,]+\s*([kmgt]i?)?b?", text, re.IGNORECASE):
        raise ValueError("")
    return _decimal(text)


def _rate(text: Any) -> Any:
    if not isinstance(text, str):
        return text
    amount = re.sub(r"\s*/\s*s(ec)?$", "", text, flags=re.IGNORECASE)
    if bits := re.fullmatch(r"([\d.,]+)\s*([kKMG]?)(?:bit|bps|b)", amount):
        if amount.endswith("b"):
            raise ValueError("write MB for bytes, or Mbit for bits")
        return int(float(_decimal(bits[1])) * 1000 ** " KMG".index(bits[2].upper() or " ") / 8)
    return _size(amount)


def _pattern(text: str) -> str:
    if text != text.strip() or not text:  # XML could not keep it
        raise ValueError("it is empty, or begins or ends with a space")
    try:
        regex.compile(text)
    except (regex.error, RecursionError) as error:
        raise ValueError(str(error)) from None
    return text


def _base(context: ValidationInfo) -> Path:
    """Where relative paths start: at the XML file's folder, or else at the current one."""
    return Path((context.context or {}).get("folder", "")).absolute()


def _path(path: Path, context: ValidationInfo) -> Path:
    return _base(context) / path.expanduser()


def _url(text: str) -> str:
    match start_urls.parse_line(text):
        case [str() as url]:
            return url
        case [start_urls.BadUrl() as bad]:
            raise ValueError(bad.cause)
    raise ValueError("give each URL as an item of its own")


def _filter(given: Any, context: ValidationInfo) -> Filter:
    if isinstance(given, Filter):
        return given
    if callable(given):
        return Filter.of(given)
    beside_script = [] if context.context else [Path(sys.path[0])]
    return Filter.parse(str(given), _base(context), *beside_script)


def _readable_file(path: Path) -> Path:
    if not path.is_file():
        raise ValueError(f"{path} is no regular file" if path.exists() else f"there is no file {path}")
    return path.resolve()  # /dev/stdin is another file in a daemon


def _not_a_file(path: Path) -> Path:
    if path.exists() and not path.is_dir():
        raise ValueError(f"{path} is a file")
    return path


def _network(text: Any) -> IPv4Network | IPv6Network:
    try:
        return ip_network(text, strict=False)
    except ValueError:
        raise ValueError("") from None


def _lower(text: Any) -> Any:
    return text.lower() if isinstance(text, str) else text


def _language(text: str) -> str:
    from langcodes import Language

    from corpusmith.page.language import ENGLISH_NAMES

    tag = text.lower().replace("_", "-")
    code = tag.partition("-")[0]
    if code not in ENGLISH_NAMES and re.fullmatch("[a-z]{2,3}", code):
        code = Language.get(code).language or code
    if (code := {"nb": "no", "fil": "tl"}.get(code, code)) in ENGLISH_NAMES:
        return code
    meant = next((known for known, name in ENGLISH_NAMES.items() if name == tag), None)
    if re.fullmatch("[a-z]{2}", tag) and Language.make(territory=tag.upper()).is_valid():  # a country's code
        meant = Language.make(territory=tag.upper()).maximize().language
    raise ValueError(f"{ENGLISH_NAMES[meant].title()} is {meant}" if meant in ENGLISH_NAMES else "")


Text = Annotated[str, Kind("some text", "TEXT")]
Url = Annotated[str, AfterValidator(_url), Kind("an http or https URL", "URL")]
FilterName = Annotated[Filter, PlainValidator(_filter), Kind("a function, named as module:function", "MODULE:FUNCTION")]
Seconds = Annotated[
    float,
    Field(ge=0, le=86_400),
    BeforeValidator(_seconds),
    Kind("a number of seconds from 0 to 86400, such as 0.5", "SECONDS", _DECIMAL + " ?s?"),
]
PositiveSeconds = Annotated[
    Seconds, Field(gt=0), Kind("a number of seconds above 0, such as 30", "SECONDS", _DECIMAL + " ?s?")
]
Count = Annotated[
    int, Field(ge=0, lt=2**31), BeforeValidator(_whole_number), Kind("a whole number, 0 or more", "N", _WHOLE)
]
PositiveCount = Annotated[
    int, Field(ge=1, lt=2**63), BeforeValidator(_whole_number), Kind("a whole number, 1 or more", "N", _WHOLE)
]
WorkerCount = Annotated[PositiveCount, Field(le=256), Kind("a whole number from 1 to 256", "N", _WHOLE)]
Size = Annotated[
    ByteSize,
    Field(ge=1000),
    BeforeValidator(_size),
    Kind("a size of 1kB or more, such as 300MB or 64kB", "SIZE", _DECIMAL + r" ?\w*"),
]
Space = Annotated[
    ByteSize, Field(ge=0), BeforeValidator(_size), Kind("a size, such as 10GB", "SIZE", _DECIMAL + r" ?\w*")
]
Rate = Annotated[
    ByteSize,
    Field(ge=1000),
    BeforeValidator(_rate),
    Kind("a rate of 1kB/s or more, such as 5MB/s or 40Mbit/s", "RATE", _DECIMAL + r" ?[\w/]*"),
]
Compression = Annotated[Literal["zstd", "off"], BeforeValidator(_lower), Kind("zstd or off", "zstd|off", "zstd|off")]
Pattern = Annotated[str, AfterValidator(_pattern), Kind("a regular expression", "REGEX")]
Folder = Annotated[Path, AfterValidator(_path), AfterValidator(_not_a_file), Kind("a folder's path", "DIR")]
AnyFile = Annotated[Path, AfterValidator(_path), Kind("a file's path", "FILE")]
File = Annotated[AnyFile, AfterValidator(_readable_file)]
Network = Annotated[
    IPv4Network | IPv6Network, PlainValidator(_network), Kind("a network such as 10.0.0.0/8", "CIDR", splits=True)
]
Switch = Annotated[bool, Kind("on or off", "on|off", "on|off")]
DedupMode = Annotated[
    Literal["near", "exact", "off"],
    BeforeValidator(_lower),
    Kind("near, exact or off", "near|exact|off", "near|exact|off"),
]
LanguageCode = Annotated[
    str, AfterValidator(_language), Kind("the ISO 639 code of a language that can be identified", "CODE", splits=True)
]
HeaderText = Annotated[
    str, Field(pattern=r"^[^\x00-\x1f\x7f]{1,300}$"), Kind("a URL or an e-mail address, on one line", "URL")
]
Server = Annotated[
    str,
    Field(pattern=r"^(/.+|(\[[0-9a-fA-F:]+\]|[\w.-]+)(:([1-5]?\d{1,4}|6[0-4]\d{3}|65[0-4]\d\d))?)$"),
    Kind("host, host:port or the path of a socket", "SERVER"),
]
