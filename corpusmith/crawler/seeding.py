"""Brings the queue in line with the configuration, at the start of every run."""

import logging
from array import array
from collections.abc import Callable, Iterator, Sequence

import xxhash

from corpusmith.core.counters import Count, CountBy
from corpusmith.core.outcomes import Outcome
from corpusmith.core.urls import origin_of, sid_of, without_session
from corpusmith.core.visits import Batch, Discovery, Role
from corpusmith.corpus_io.database.base import chunks
from corpusmith.corpus_io.files.folder import CorpusFolder, replace_file
from corpusmith.corpus_io.state.links import UrlStatus
from corpusmith.corpus_io.state.store import Store
from corpusmith.settings import start_urls
from corpusmith.settings.model import Settings
from corpusmith.settings.scope import StartSites

log = logging.getLogger(__name__)

_URLS_PER_COMMIT = 20_000
_DIGEST_BYTES = 16
# The digest of the rules ends with that of the languages.
_LANGUAGE_BYTES = 8
_RULE_OUTCOMES = (
    Outcome.TOO_DEEP,
    Outcome.OUT_OF_SCOPE,
    Outcome.EXCLUDED,
    Outcome.NON_PUBLIC_ADDRESS,
    Outcome.SITE_LIMIT,
)


async def seed(
    settings: Settings, folder: CorpusFolder, store: Store, on_progress: Callable[[int], None]
) -> StartSites:
    """Queues new start URLs, and URLs that changed rules now admit. With nothing changed it is quick."""
    urls_digest, rules_digest = _digest_of_urls(settings), _digest_of_rules(settings)
    saved = folder.start_sites.read_bytes() if folder.start_sites.exists() else b""
    if saved.startswith(urls_digest):
        sites = saved_start_sites(folder)
    else:
        sites = await _queue_start_urls(settings, store, on_progress)
        if store.count(CountBy.OUTCOME.of(Outcome.REDIRECT)):
            sites, _ = await _follow_start_urls(settings, store, sites)
    if not saved.startswith(urls_digest + rules_digest):
        await _queue_admitted(settings, store, sites)
        if saved and not saved[: 2 * _DIGEST_BYTES].endswith(rules_digest[-_LANGUAGE_BYTES:]):
            await _queue_for_languages(settings, store)
        replace_file(folder.start_sites, urls_digest + rules_digest + bytes(sites))
    return sites


async def add_moved_sites(settings: Settings, folder: CorpusFolder, store: Store) -> bool:
    """Takes in the sites that start URLs redirect to. Returns whether that gave the crawl more to do."""
    sites, targets = await _follow_start_urls(settings, store, known := saved_start_sites(folder))
    if bytes(sites) != bytes(known):
        replace_file(folder.start_sites, folder.start_sites.read_bytes()[: 2 * _DIGEST_BYTES] + bytes(sites))
    before = store.count(Count.QUEUED)
    for urls in chunks(targets, _URLS_PER_COMMIT):
        refused = (status for status in (await store.look_up(urls)).values() if status.outcome == Outcome.OUT_OF_SCOPE)
        await store.commit(
            Batch(discoveries=[Discovery(status.url, 0, role=Role.START, again=True) for status in refused])
        )
    return store.count(Count.QUEUED) > before


async def _follow_start_urls(settings: Settings, store: Store, sites: StartSites) -> tuple[StartSites, list[str]]:
    """`sites` with those that start URLs redirect to, and the targets that the scope would refuse as links."""
    scope = settings.scope(sites)
    moves: dict[str, str] = {}
    async for statuses in store.statuses([Outcome.REDIRECT], None):
        moves |= {
            status.url: status.detail
            for status in statuses
            if status.role == Role.START and scope.refusal(status.detail)
        }
    # A query marks a login or a waiting room, not a new home.
    moves = {url: target for url, target in moves.items() if "?" not in target and not scope.exclusion(target)}
    targets = list(moves.values()) if settings.regexp else []
    while not settings.regexp and (reached := [moves.pop(url) for url in list(moves) if sites.has_site(url)]):
        sites, targets = sites.with_sites_of(reached), targets + reached
    return sites, targets


def saved_start_sites(folder: CorpusFolder) -> StartSites:
    return StartSites(folder.start_sites.read_bytes()[2 * _DIGEST_BYTES :] if folder.start_sites.exists() else b"")


async def _queue_start_urls(settings: Settings, store: Store, on_progress: Callable[[int], None]) -> StartSites:
    keys, count = array("q"), 0
    for urls in chunks(_start_urls(settings), _URLS_PER_COMMIT):
        urls = await _as_known(urls, store)
        await store.commit(Batch(discoveries=[Discovery(url, 0, role=Role.START) for url in urls]))
        keys.extend(key for origin in set(map(origin_of, urls)) for key in StartSites.keys(origin))
        count += len(urls)
        on_progress(count)
    return StartSites.from_keys(keys)


async def _as_known(urls: Sequence[str], store: Store) -> list[str]:
    """Version 0.3.0 took a long `sid` out of start URLs, and such a URL must not come a second time."""
    bare = {url: without_session(url) for url in urls if sid_of(url)}
    known = await store.look_up(list(bare.values())) if bare else {}
    return [status.url if (status := known.get(bare.get(url, ""))) and status.depth == 0 else url for url in urls]


def _start_urls(settings: Settings) -> Iterator[str]:
    yield from settings.urls
    for path in settings.url_file:
        for line, found in start_urls.read_file(path):
            if isinstance(found, str):
                yield found
            else:
                log.warning("%s, line %d: %s.", path.name, line, found)


async def _queue_admitted(settings: Settings, store: Store, sites: StartSites) -> None:
    scope = settings.scope(sites)

    def admits(status: UrlStatus) -> bool:
        return status.role == Role.START or (
            status.depth <= settings.max_depth and not scope.refusal_as(status.role, status.url)
        )

    if outcomes := [outcome for outcome in _RULE_OUTCOMES if store.count(CountBy.OUTCOME.of(outcome))]:
        await store.queue_again(outcomes, admits=admits)


async def _queue_for_languages(settings: Settings, store: Store) -> None:
    """Yields were measured for other languages, and pages were dropped for them."""

    def admits(status: UrlStatus) -> bool:
        language = status.detail.partition(":")[0]
        return status.outcome == Outcome.LOW_YIELD or not settings.language or language in settings.language

    await store.reset_yield_scores()
    if outcomes := [
        outcome for outcome in (Outcome.LOW_YIELD, Outcome.LANGUAGE) if store.count(CountBy.OUTCOME.of(outcome))
    ]:
        await store.queue_again(outcomes, admits=admits)


def _digest_of_urls(settings: Settings) -> bytes:
    digest = xxhash.xxh3_128(repr(settings.urls).encode())
    for path in settings.url_file:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.digest()


def _digest_of_rules(settings: Settings) -> bytes:
    rules = (
        settings.regexp,
        settings.exclude,
        settings.max_depth,
        settings.allow_network,
        settings.max_pages_per_site,
    )
    return xxhash.xxh3_64_digest(repr(rules).encode()) + xxhash.xxh3_64_digest(repr(sorted(settings.language)).encode())
