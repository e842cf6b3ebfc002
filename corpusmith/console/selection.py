"""Options that pick URLs or pages, read as people type them."""

import difflib
import re
from collections.abc import Callable
from datetime import date
from functools import wraps
from typing import Any

import click

from corpusmith.core.counters import CountBy
from corpusmith.core.outcomes import Outcome
from corpusmith.crawler.operations.crawls import Crawl
from corpusmith.settings.start_urls import host_name


def outcome_name(text: str, crawl: Crawl) -> str:
    """One of Corpusmith's own, or a word that a filter has given in this crawl."""
    name, known = text.strip().lower(), [*map(str, Outcome), *crawl.folder.manifest().counted(CountBy.OUTCOME)]
    if status := re.fullmatch(r"(?:http-)?(\d{3})", name):
        return f"http-{status[1]}"
    if name not in known:
        raise click.BadParameter(
            f"{text!r} is no outcome. The nearest is {difflib.get_close_matches(name, known, 1, 0)[0]}",
            param_hint="'--outcome'",
        )
    return name


host_option = click.option("--host", type=host_name, metavar="HOST", help="Only the URLs of this host.")


def setting_value(kind: str) -> Callable[[str], Any]:
    """Reads an option as a setting of this kind is read."""

    def convert(text: str) -> Any:
        from corpusmith.settings import kinds

        return kinds.read_as(getattr(kinds, kind), text)

    return convert


def _language_codes(text: str) -> list[str]:
    return [code if code == "und" else setting_value("LanguageCode")(code) for code in re.findall(r"[^\s,;]+", text)]


def _span_of_time(text: str) -> str:
    if dotted := re.fullmatch(r"(\d\d?)\. ?(\d\d?)\. ?(\d{4})", text := text.strip()):
        text = "-".join(reversed(dotted.groups()))
    if not (parts := re.fullmatch(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?", text)):
        raise click.BadParameter(f"{text!r} is no date such as 2026-04-03, month such as 2026-04, or year")
    return date(*map(int, parts.groups("1"))).isoformat()[: 1 + 3 * len(text.split("-"))]


_count = setting_value("Count")
_PAGE_OPTIONS = (
    click.option(
        "--language", "--lang", type=_language_codes, metavar="CODE", multiple=True, help="Only this language."
    ),
    click.option("--host", type=host_name, metavar="HOST", multiple=True, help="Only this host and those under it."),
    click.option(
        "--exclude-host", type=host_name, metavar="HOST", multiple=True, help="Not this host or those under it."
    ),
    click.option("--since", type=_span_of_time, metavar="DATE", help="Only pages fetched on this day (UTC) or later."),
    click.option("--until", type=_span_of_time, metavar="DATE", help="Only pages fetched on this day or earlier."),
    click.option("--min-words", type=_count, metavar="N", help="Only pages of this many words or more."),
    click.option("--max-words", type=_count, metavar="N", help="Only pages of this many words or fewer."),
)


def selection_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command these options, as one `selection`."""

    @wraps(command)
    def with_selection(**given: Any) -> None:
        from corpusmith.tools.selection import Selection

        selection = Selection(
            frozenset(code for codes in given.pop("language") for code in codes),
            frozenset(given.pop("host")),
            frozenset(given.pop("exclude_host")),
            given.pop("since") or "",
            given.pop("until") or "",
            given.pop("min_words") or 0,
            given.pop("max_words"),
        )
        if selection.until and selection.since[: len(selection.until)] > selection.until:
            raise click.UsageError("--since is later than --until.")
        if selection.max_words is not None and selection.min_words > selection.max_words:
            raise click.UsageError("--min-words is more than --max-words.")
        command(selection=selection, **given)

    for option in reversed(_PAGE_OPTIONS):
        with_selection = option(with_selection)
    return with_selection
