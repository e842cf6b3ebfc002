"""The other URLs under which a session holds a page's text: by redirects, duplicates and spellings."""

from collections.abc import AsyncIterator, Collection, Iterator, Mapping, Sequence, Set

from corpusmith.core.outcomes import Outcome, is_failure
from corpusmith.core.sites import covering_name
from corpusmith.core.urls import host_of, normalise, path_of, signed_hash, without_session
from corpusmith.corpus_io.database.base import Database, placeholders
from corpusmith.corpus_io.state import hosts, links
from corpusmith.corpus_io.state.links import UrlStatus

DUPLICATES = (Outcome.DUPLICATE, Outcome.NEAR_DUPLICATE)
# Their detail is the URL that has their text. A queued URL has one if it was a duplicate.
_WITH_TARGET = (*DUPLICATES, Outcome.REDIRECT, Outcome.REMOVED, Outcome.QUEUED)
# The detail of any other outcome, but for the failures, counts as an excerpt of the page.
_WITHOUT_EXCERPT = {
    *(*_WITH_TARGET, Outcome.OUT_OF_SCOPE, Outcome.EXCLUDED, Outcome.TRAP, Outcome.BLOCKED, Outcome.ROBOTS),
    *(Outcome.NON_PUBLIC_ADDRESS, Outcome.SITEMAP, Outcome.NO_SITEMAP, Outcome.BAD_REDIRECT, Outcome.MEDIA_TYPE),
}
_FAILURES_WITH_EXCERPT = (Outcome.CHALLENGE, Outcome.FILTER_FAILED)
_ROWS_AT_ONCE = 5000
HAS_REPEATS = "other pages had its text too"
"""The detail of such a removed page. The detail of those pages lists the hashes of the removed URLs."""


def target_of(status: UrlStatus) -> str | None:
    return normalise(status.detail) if status.outcome in _WITH_TARGET and status.detail else None


def may_quote_page(outcome: str) -> bool:
    return outcome not in _WITHOUT_EXCERPT and (outcome in _FAILURES_WITH_EXCERPT or not is_failure(outcome))


def has_excerpt(status: UrlStatus) -> bool:
    return bool(status.detail) and may_quote_page(status.outcome)


async def aliases_of(database: Database, urls: Sequence[str]) -> dict[str, str]:
    """Other URLs that hold the text of one of these, or will: each with the one that leads to it."""
    own = await links.look_up(database, urls)
    targets = {url: target for url, status in own.items() if (target := target_of(status))}
    # Such a URL is surely the one that is meant, so only the same path on a twin of its host can be the same page.
    had_text = {
        url for url, status in own.items() if status.outcome in (Outcome.STORED, Outcome.REMOVED)
    } - targets.keys()
    upcoming = {other: url for url in urls for other in _spellings(url, is_exact=url in had_text)}
    upcoming |= {target: url for url, target in targets.items()}
    met, found = set(urls), {}
    while asked := {url: named for url, named in upcoming.items() if url not in met}:
        met.update(asked)
        upcoming = {}
        for url, status in (await links.look_up(database, list(asked))).items():
            if status.outcome in (Outcome.STORED, Outcome.QUEUED) or has_excerpt(status):
                found[url] = asked[url]
            if asked[url] not in had_text and (target := target_of(status)):
                upcoming[target] = asked[url]
    return found


def _spellings(url: str, *, is_exact: bool) -> Iterator[str]:
    authority, rests = url.split("/", 3)[2].removeprefix("www."), {path_of(url)}
    if not is_exact:  # as it may have been copied from a letter or a page's source
        path, mark, query = path_of(without_session(url)).rstrip(".,;)").replace("&amp;", "&").partition("?")
        rests |= {f"{path.removesuffix('/')}{slash}{mark}{query}".lstrip("/") for slash in ("", "/")}
    spelled = (
        f"{scheme}://{www}{authority}/{rest}" for scheme in ("http", "https") for www in ("", "www.") for rest in rests
    )
    return filter(None, map(normalise, spelled))


async def kept_elsewhere(database: Database, names: Collection[str]) -> dict[str, str]:
    """Other hosts' stored pages that were kept in place of these hosts' own, each with one URL that leads to it."""
    kept: dict[str, str] = {}
    for name in names:
        # A site with pages of its own redirects to others' pages, and one without to its own new address.
        outcomes = DUPLICATES if await has_urls(database, name, Outcome.REMOVED) else (*DUPLICATES, Outcome.REDIRECT)
        for host in await hosts.under(database, name):
            async for statuses in statuses_of(database, outcomes, host):
                sources = {
                    status.detail: status.url for status in statuses if not covering_name(host_of(status.detail), names)
                }
                others = await links.look_up(database, list(sources))
                kept |= {url: sources[url] for url, status in others.items() if status.outcome == Outcome.STORED}
    return kept


async def note_repeats(database: Database, repeats: Mapping[str, Set[str]]) -> dict[str, str]:
    """Once a text is erased it cannot be searched for. Returns the detail for each page that is being removed."""
    noted = [
        status._replace(detail=" ".join([*map(_hash_of, repeats[url]), *status.detail.split()]))
        for url, status in (await links.look_up(database, list(repeats))).items()
        if status.outcome == Outcome.STORED
    ]
    await links.change_statuses(database, noted, await hosts.ids_of(database, set(map(host_of, repeats))))
    return {url: HAS_REPEATS for urls in repeats.values() for url in urls}


async def repeats_left(database: Database, urls: Sequence[str], names: Collection[str]) -> dict[str, str]:
    """The stored pages that have the text of these removed URLs and hosts, each with one of those URLs."""
    removed = [status.url for status in (await links.look_up(database, urls)).values() if status.detail == HAS_REPEATS]
    for name in names:
        for host in await hosts.under(database, name):
            async for statuses in statuses_of(database, [Outcome.REMOVED], host):
                removed += (status.url for status in statuses if status.detail == HAS_REPEATS)
    if not (by_hash := {_hash_of(url): url for url in removed}):
        return {}
    noted = await links.select_statuses(database, "Outcome = ? AND Detail IS NOT NULL", [str(Outcome.STORED)])
    return {page.url: by_hash[key] for page in noted.values() for key in page.detail.split() if key in by_hash}


def _hash_of(url: str) -> str:
    return f"{signed_hash(url):x}"


async def duplicates_of(database: Database, url_hashes: Set[int]) -> list[str]:
    """The URLs that were dropped for repeating one of these pages. It reads the whole seen-set."""
    found, after, outcomes = [], 0, [*map(str, DUPLICATES), str(Outcome.QUEUED)]
    condition = (
        f"S.ID > ? AND Detail IS NOT NULL AND Outcome IN ({placeholders(outcomes)}) ORDER BY S.ID LIMIT {_ROWS_AT_ONCE}"
    )
    while statuses := await links.select_statuses(database, condition, [after, *outcomes]):
        found += [status.url for status in statuses.values() if signed_hash(status.detail) in url_hashes]
        after = max(statuses)
    return found


async def has_urls(database: Database, name: str, outcome: str) -> bool:
    """Whether one has this outcome, on the host of this name or one under it."""
    for host in await hosts.under(database, name):
        if await links.scan_statuses(database, [outcome], host, links.BEGINNING):
            return True
    return False


async def statuses_of(database: Database, outcomes: Sequence[str], host: str) -> AsyncIterator[Collection[UrlStatus]]:
    after = links.BEGINNING
    while statuses := await links.scan_statuses(database, outcomes, host, after):
        yield statuses.values()
        after = max(statuses)
