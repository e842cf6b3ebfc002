"""Every setting, declared once. The XML loader, the XSD, the options and the reference page derive from this."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypedDict, Unpack

from pydantic import (
    BeforeValidator,
    ByteSize,
    Field,
    PlainSerializer,
    SecretStr,
    ValidationInfo,
    field_validator,
)

from corpusmith.core.counters import Count
from corpusmith.core.errors import UsageError
from corpusmith.core.process import available_cores
from corpusmith.corpus_io.database.base import MySQLLogin
from corpusmith.settings import kinds
from corpusmith.settings.elements import CheckedModel
from corpusmith.settings.fetching import FetchSettings
from corpusmith.settings.filters import FilterFunction
from corpusmith.settings.scope import Scope, StartSites

PASSWORD_VARIABLE = "CORPUSMITH_DB_PASSWORD"
CLEANING_SETTINGS: tuple[str, ...] = ("language", "dedup", "quality", "filters", "keep_reserved", "documents")
CLEANING_SETTINGS += ("compression", "file_size", "workers")
"""Those that `reprocess` heeds."""
_TlsMode = Annotated[
    Literal["auto", "verify", "off"],
    BeforeValidator(lambda text: str(text).lower()),
    kinds.Kind("auto, verify or off", "auto|verify|off", "auto|verify|off"),
]


def _setting(element: str, meaning: str, default: Any = ..., *, shown_default: str = "") -> Any:
    return Field(default, alias=element, description=meaning, json_schema_extra={"default": shown_default})


class MySQLDirectives(CheckedModel):
    """The login to a MySQL or MariaDB database."""

    user: kinds.Text = _setting("name", "The account's name.")
    password: SecretStr = _setting(
        "password", f"The account's password. The variable `{PASSWORD_VARIABLE}` overrides it.", SecretStr("")
    )
    password_from: Annotated[kinds.AnyFile, PlainSerializer(str)] | None = _setting(
        "passwordFrom", "In place of `password`: an XML file whose `MySQLDirectives` has it.", None
    )
    database: kinds.Text = _setting("database", "A database for this crawl alone. It is created if it is missing.")
    server: kinds.Server = _setting("server", "`host`, `host:port` or the path of a socket.", "localhost")
    tls: _TlsMode = _setting(
        "tls",
        "`auto` uses TLS if the server offers it; `verify` requires it, with a trusted certificate; or `off`.",
        "auto",
    )
    ca: Annotated[kinds.File, PlainSerializer(str)] | None = _setting(
        "ca",
        "A PEM file of the authorities that the server's certificate is checked by. It implies `verify`.",
        None,
        shown_default="the system's authorities",
    )

    @field_validator("ca")
    @classmethod
    def _needs_tls(cls, ca: object, others: ValidationInfo) -> object:
        if ca and others.data.get("tls") == "off":
            raise ValueError("it has no use while <tls> is off")
        return ca

    def login(self) -> MySQLLogin:
        password = os.environ.get(PASSWORD_VARIABLE) or self.password.get_secret_value()
        if not password and self.password_from:
            from corpusmith.core.xml_file import mysql_value

            try:
                password = mysql_value(self.password_from, "password")
            except UsageError as error:
                raise UsageError(
                    f"{error} It has the password of `{self.database}`. Put it back, or set {PASSWORD_VARIABLE}."
                ) from error
        return MySQLLogin(self.user, password, self.database, self.server, self.tls, self.ca)


class Options(TypedDict, total=False):
    """The settings as keyword arguments, for type checkers. Text is read as in XML: `file_size="64MB"`."""

    to: str | os.PathLike[str]
    urls: str | Iterable[str]
    url_file: str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
    regexp: str | Iterable[str]
    exclude: str | Iterable[str]
    render: str | Iterable[str]
    language: str | Iterable[str]
    dedup: Literal["near", "exact", "off"]
    quality: bool
    filters: FilterFunction | str | Iterable[FilterFunction | str]
    keep_reserved: bool
    documents: bool
    keep_warc: bool
    max_pages: int | None
    max_words: int | None
    max_pages_per_site: int | None
    max_depth: int
    delay: float
    ip_delay: float | None
    timeout: float
    contact: str | None
    allow_network: str | Iterable[str]
    workers: int | None
    max_bandwidth: int | str | None
    min_free_space: int | str
    compression: Literal["zstd", "off"]
    file_size: int | str
    mysql: MySQLDirectives | Mapping[str, str] | None


class Settings(CheckedModel):
    """All that can be set for a crawl. It is immutable, and raises UsageError for values that are wrong."""

    if TYPE_CHECKING:

        def __init__(self, **options: Unpack[Options]) -> None: ...

    to: kinds.Folder = _setting("TargetPath", "The corpus folder.")
    urls: tuple[kinds.Url, ...] = _setting(
        "URL",
        "Start URLs, one or several an element. They are fetched whatever `RexExp` and `Exclude` say.",
        (),
        shown_default="this or `URLFile` is required",
    )
    url_file: tuple[kinds.File, ...] = _setting("URLFile", "A file of start URLs, one a line.", ())
    regexp: tuple[kinds.Pattern, ...] = _setting(
        "RexExp",
        "A link is followed if any of these is found in its normal form. In XML also spelled `RegExp`.",
        (),
        shown_default="the start URLs' sites, with or without `www.`",
    )
    exclude: tuple[kinds.Pattern, ...] = _setting("Exclude", "A link that matches is never followed.", ())
    render: tuple[kinds.Pattern, ...] = _setting(
        "Render", "A page whose URL matches is rendered in Chromium, so that its scripts run.", ()
    )
    language: tuple[kinds.LanguageCode, ...] = _setting(
        "Language", "ISO 639 codes of the languages to keep.", (), shown_default="all"
    )
    dedup: kinds.DedupMode = _setting("Dedup", "Which duplicates are dropped: `near`, `exact` or `off`.", "near")
    quality: kinds.Switch = _setting(
        "Quality", "`on` drops junk pages; `off` keeps every page that has text.", True, shown_default="on"
    )
    filters: tuple[kinds.FilterName, ...] = _setting(
        "Filter", "A Python function of your own that keeps or drops each page, as `module:function`.", ()
    )
    keep_reserved: kinds.Switch = _setting(
        "KeepReserved",
        "`on` keeps pages that are reserved against text mining or AI training, flagged in INFO.",
        False,
        shown_default="off",
    )
    documents: kinds.Switch = _setting(
        "Documents", "`on` also keeps the text of PDF, DOCX and DOC files.", False, shown_default="off"
    )
    keep_warc: kinds.Switch = _setting(
        "KeepWARC", "`on` also writes every response to WARC files.", False, shown_default="off"
    )
    max_pages: kinds.PositiveCount | None = _setting(
        "MaxPages", "Stop after fetching this many pages. Raise it and resume to go on.", None
    )
    max_words: kinds.PositiveCount | None = _setting(
        "MaxWords", "Stop when the corpus has this many words. Raise it and resume to go on.", None
    )
    max_pages_per_site: kinds.PositiveCount | None = _setting(
        "MaxPagesPerSite", "The most pages to fetch from one registered domain, with all its subdomains.", None
    )
    max_depth: kinds.Count = _setting(
        "MaxDepth", "The most links between a start URL and a page. Raise it and resume to go on.", 10_000
    )
    delay: kinds.Seconds = _setting(
        "Delay", "Seconds between a host's response and the next request to it. A longer Crawl-delay wins.", 1
    )
    ip_delay: kinds.Seconds | None = _setting(
        "IPDelay",
        "Seconds between requests to one IP address, which never has more than two open.",
        None,
        shown_default="`Delay` / 4",
    )
    timeout: kinds.PositiveSeconds = _setting("Timeout", "Seconds for one whole request.", 30)
    contact: kinds.HeaderText | None = _setting(
        "Contact", "A URL or an address at which webmasters reach you, put in the User-Agent.", None
    )
    allow_network: tuple[kinds.Network, ...] = _setting("AllowNetwork", "A non-public network that may be fetched.", ())
    workers: kinds.WorkerCount | None = _setting(
        "Workers", "The processes that parse pages.", None, shown_default="one a core"
    )
    max_bandwidth: kinds.Rate | None = _setting(
        "MaxBandwidth", "The download rate, such as `5MB/s` or `40Mbit/s`.", None
    )
    min_free_space: kinds.Space = _setting(
        "MinFreeSpace", "The crawl waits while the disk has less than this free.", ByteSize(10**9), shown_default="1GB"
    )
    compression: kinds.Compression = _setting("Compression", "`zstd` writes the three series as `.txt.zst`.", "off")
    file_size: kinds.Size = _setting(
        "FileSize", "The size at which a corpus file is full.", ByteSize(300_000_000), shown_default="300MB"
    )
    mysql: MySQLDirectives | None = _setting(
        "MySQLDirectives", "Keep the queue in MySQL or MariaDB.", None, shown_default="SQLite in the corpus folder"
    )

    def changed(self, options: Options) -> Self:
        """A copy with these values in place of its own."""
        return self.model_validate({name: getattr(self, name) for name in self.model_fields_set} | dict(options))

    @property
    def fetch_settings(self) -> FetchSettings:
        return FetchSettings(
            self.delay, self.ip_delay, self.timeout, self.contact, self.allow_network, self.max_bandwidth
        )

    @property
    def worker_count(self) -> int:
        return self.workers or available_cores()

    def limit_reached(self, counters: Mapping[str, int]) -> str:
        """What to tell the user, if a limit keeps the crawl from the rest of its queue."""
        for name, limit, counter in (
            ("MaxWords", self.max_words, Count.WORDS),
            ("MaxPages", self.max_pages, Count.VISITED),
        ):
            if limit and counters.get(counter, 0) >= limit and counters.get(Count.QUEUED):
                return f"{name} is reached. Raise it and resume to go on."
        return ""

    def scope(self, start_sites: StartSites) -> Scope:
        return Scope(self.regexp, self.exclude, start_sites)

    @property
    def login(self) -> MySQLLogin | None:
        return self.mysql.login() if self.mysql else None
