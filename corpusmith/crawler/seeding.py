"""Brings the queue in line with the configuration, at the start of every run."""

import logging
from array import array
from collections.abc import Callable, Iterator

import xxhash

from corpusmith.corpus_io.database.base import chunks
from corpusmith.corpus_io.folder import CorpusFolder, replace_file
from corpusmith.corpus_io.links import Fate
from corpusmith.corpus_io.outcomes import Outcome
from corpusmith.corpus_io.store import Store
from corpusmith.corpus_io.urls import origin_of
from corpusmith.corpus_io.work import Batch, Discovery, Role
from corpusmith.crawler.rules import start_urls
from corpusmith.crawler.rules.scope import StartSites
from corpusmith.crawler.rules.settings import Settings

log = logging.getLogger(__name__)

_URLS_PER_COMMIT = 20_000
_DIGEST_BYTES = 16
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
    if not saved.startswith(urls_digest + rules_digest):
        await _queue_admitted(settings, store, sites)
        replace_file(folder.start_sites, urls_digest + rules_digest + bytes(sites))
    return sites


def saved_start_sites(folder: CorpusFolder) -> StartSites:
    return StartSites(folder.start_sites.read_bytes()[2 * _DIGEST_BYTES :] if folder.start_sites.exists() else b"")


async def _queue_start_urls(settings: Settings, store: Store, on_progress: Callable[[int], None]) -> StartSites:
    keys, count = array("q"), 0
    for urls in chunks(_start_urls(settings), _URLS_PER_COMMIT):
        await store.commit(Batch(discoveries=[Discovery(url, 0, role=Role.START) for url in urls]))
        keys.extend(key for origin in set(map(origin_of, urls)) for key in StartSites.keys(origin))
        count += len(urls)
        on_progress(count)
    return StartSites.from_keys(keys)


def _start_urls(settings: Settings) -> Iterator[str]:
    yield from settings.urls
    for path in settings.url_files:
        for line, found in start_urls.read_file(path):
            if isinstance(found, str):
                yield found
            else:
                log.warning("%s, line %d: %s.", path.name, line, found)


async def _queue_admitted(settings: Settings, store: Store, sites: StartSites) -> None:
    scope = settings.scope(sites)

    def admits(fate: Fate) -> bool:
        return fate.role == Role.START or (
            fate.depth <= settings.max_depth and not scope.refusal_as(fate.role, fate.url)
        )

    if outcomes := [outcome for outcome in _RULE_OUTCOMES if store.count(f"outcome:{outcome}")]:
        await store.queue_again(outcomes, admits=admits)


def _digest_of_urls(settings: Settings) -> bytes:
    digest = xxhash.xxh3_128(repr(settings.urls).encode())
    for path in settings.url_files:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.digest()


def _digest_of_rules(settings: Settings) -> bytes:
    rules = (
        settings.patterns,
        settings.exclusions,
        settings.max_depth,
        settings.allowed_networks,
        settings.max_pages_per_site,
    )
    return xxhash.xxh3_128_digest(repr(rules).encode())
