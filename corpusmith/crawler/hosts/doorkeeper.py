"""Knows the rules that each origin states in its robots.txt and tdmrep.json."""

from dataclasses import replace

from corpusmith.corpus_io.outcomes import Outcome, http_outcome
from corpusmith.corpus_io.urls import normalise, origin_of
from corpusmith.corpus_io.work import Discovery, Link, RobotsFile
from corpusmith.crawler import clock
from corpusmith.crawler.backlog import Backlog
from corpusmith.crawler.hosts import tdmrep
from corpusmith.crawler.hosts.health import TRIES, park, retry_time
from corpusmith.crawler.hosts.host import Host, Origin
from corpusmith.crawler.hosts.robots import RobotsRules, rules_in
from corpusmith.crawler.hosts.site_files import NO_FILE, fetch_site_file
from corpusmith.crawler.net.failures import FetchError
from corpusmith.crawler.net.fetcher import Errand, Fetcher
from corpusmith.crawler.rules.scope import Scope

ROBOTS_SECONDS = 86_400
_CLOSED_SECONDS = 3600


class Doorkeeper:
    def __init__(self, fetcher: Fetcher, backlog: Backlog, scope: Scope, delay: float, fresh_from: float) -> None:
        """A robots.txt from before `fresh_from` is fetched again, but its Crawl-delay holds for that request."""
        self._fetcher, self._backlog, self._scope = fetcher, backlog, scope
        self._delay, self._fresh_from = delay, fresh_from

    def adopt(self, host: Host, robots_files: list[RobotsFile]) -> None:
        for file in robots_files:
            fresh = file.fetched_at >= self._fresh_from
            host.origins[file.origin] = Origin(file, file.fetched_at + ROBOTS_SECONDS if fresh else 0)
        self._set_delay(host)

    async def rules_for(self, host: Host, link: Link, errand: Errand) -> RobotsRules | None:
        """None if the link must wait. Raises FetchError if its origin cannot be crawled at all."""
        name = origin_of(link.url)
        if (origin := host.origins.get(name)) is None:
            origin = host.origins[name] = Origin()
        if origin.checked_until <= clock.now():
            try:
                body = await fetch_site_file(
                    self._fetcher.fetch, f"{name}/robots.txt", errand, self._backlog.cuts.append
                )
            except FetchError as error:
                self._failed(host, origin, error)
            else:
                file = RobotsFile(host.id, name, clock.now(), body)
                origin = host.origins[name] = Origin(file, file.fetched_at + ROBOTS_SECONDS)
                self._backlog.robots_files.append(file)
                self._backlog.sitemaps += (Discovery(url, link.depth + 1) for url in self._sitemaps(name, body))
                self._set_delay(host)
        if origin.closed_by:
            raise FetchError(origin.closed_by.outcome, origin.closed_by.detail)
        return rules_in(origin.robots.compressed_body) if origin.robots and not origin.failures else None

    async def is_tdm_reserved(self, host: Host, link: Link, robots: RobotsRules, errand: Errand) -> bool | None:
        """What the origin's tdmrep.json says of a link that `rules_for` has passed. None if the link must wait."""
        origin = host.origins[origin_of(link.url)]
        assert origin.robots
        if (body := origin.robots.compressed_tdmrep) is None:
            url, body = origin.robots.origin + tdmrep.PATH, NO_FILE
            try:
                if robots.allows(url):
                    body = await fetch_site_file(self._fetcher.fetch, url, errand, self._backlog.cuts.append)
            except FetchError as error:
                origin.tdmrep_failures += 1
                # By the protocol, a site that does not give the file has none.
                if error.outcome != http_outcome(500) and origin.tdmrep_failures < TRIES:
                    origin.retry_at = retry_time(self._delay, origin.tdmrep_failures)
                    return None
            origin.robots = replace(origin.robots, compressed_tdmrep=body)
            self._backlog.robots_files.append(origin.robots)
        return tdmrep.is_reserved(body, link.url)

    def _sitemaps(self, origin: str, robots_body: bytes) -> list[str]:
        rules = rules_in(robots_body)
        named = [url for text in [*rules.sitemaps, "/sitemap.xml"] if (url := normalise(text, origin))]
        return [
            url
            for url in dict.fromkeys(named)
            if self._scope.follows_list(url, f"{origin}/") and (origin_of(url) != origin or rules.allows(url))
        ]

    def _failed(self, host: Host, origin: Origin, error: FetchError) -> None:
        origin.failures += 1
        origin.closed_by = None
        refused = error.outcome in (Outcome.TLS_ERROR, Outcome.NON_PUBLIC_ADDRESS, Outcome.BLOCKED)
        out_of_tries = origin.failures >= TRIES
        another_works = any(other.robots and not other.failures for other in host.origins.values())
        # An origin that has worked before is never given up, only parked with its host.
        if not origin.robots and (refused or (out_of_tries and another_works)):
            origin.closed_by, origin.checked_until = error, clock.now() + _CLOSED_SECONDS
        elif out_of_tries:
            park(host, f"robots.txt: {error}")
        else:
            origin.retry_at = retry_time(self._delay, origin.failures)

    def _set_delay(self, host: Host) -> None:
        files = (origin.robots for origin in host.origins.values() if origin.robots)
        host.pace.delay = max([self._delay, *(rules_in(file.compressed_body).crawl_delay for file in files)])
