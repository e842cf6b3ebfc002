"""The rules that a queued link must still pass when its turn comes. They may have changed since it was queued."""

from collections.abc import Set
from dataclasses import dataclass

from corpusmith.core.outcomes import Outcome
from corpusmith.core.sites import covering_name
from corpusmith.core.visits import Link
from corpusmith.crawler.frontier.host import Host
from corpusmith.settings.model import Settings
from corpusmith.settings.scope import Refusal, Scope


@dataclass(frozen=True, slots=True)
class Admission:
    settings: Settings
    scope: Scope
    blocked: Set[str]

    def refusal(self, host: Host, link: Link) -> Refusal | None:
        if self.blocked and (name := covering_name(host.name, self.blocked)):
            return Refusal(Outcome.BLOCKED, name)
        if link.is_recheck:  # it has passed once, and adds no page
            return self.scope.exclusion(link.url)
        if not link.is_start_url:
            if link.depth > self.settings.max_depth:
                return Refusal(Outcome.TOO_DEEP, "")
            if refusal := self.scope.refusal_as(link.role, link.url):
                return refusal
            if not host.traps.admits(link.url, link.depth):
                return Refusal(Outcome.TRAP, "many pages like it gave nothing but more such links")
            if not (host.visited_ever or host.traps.is_off or host.site.subdomains.admits(link.depth)):
                return Refusal(Outcome.TRAP, "many hosts of its site gave nothing but links to more hosts")
        if (limit := self.settings.max_pages_per_site) and host.site.pages >= limit:
            return Refusal(Outcome.SITE_LIMIT, "")
        if host.yield_ and not host.yield_.admits(link, host.health.lone_visit):
            return Refusal(Outcome.LOW_YIELD, "")
        return None
