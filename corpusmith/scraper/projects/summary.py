"""The state of a project's wrappers, as the terminal and the web pages show it."""

from typing import Any, NamedTuple

from corpusmith.core.errors import CorpusmithError
from corpusmith.scraper.projects.folder import Project, StoredWrapper
from corpusmith.scraper.projects.refreshing import refresh_as_json
from corpusmith.scraper.rules.elements import Start, Wrapper
from corpusmith.scraper.tables import Refresh


class Summary(NamedTuple):
    """A stored wrapper with its last refresh, or with the reason why either cannot be read."""

    stored: StoredWrapper
    wrapper: Wrapper | None
    last: Refresh | None
    trouble: str
    """Why its file or its database cannot be read."""

    @property
    def interval(self) -> str | None:
        return self.wrapper.refresh if self.wrapper else None

    def as_json(self) -> dict[str, Any]:
        wrapper = self.wrapper or Wrapper()
        return {
            "project": self.stored.project.name,
            "name": self.stored.name,
            "runtime": wrapper.runtime,
            "interval": self.interval,
            "starts": [start.url or start.corpus for start in wrapper.all_of(Start)[:3]],
            "parameters": wrapper.parameters,
            "trouble": self.trouble or None,
            "last": refresh_as_json(self.last) if self.last else None,
        }


async def summaries(project: Project, only: StoredWrapper | None = None) -> list[Summary]:
    wrappers = [only] if only else project.wrappers()
    try:
        async with project.tables() as tables:
            return [_summary(stored, await tables.last(stored.name, good=False), "") for stored in wrappers]
    except CorpusmithError as error:
        return [_summary(stored, None, str(error)) for stored in wrappers]


def _summary(stored: StoredWrapper, last: Refresh | None, trouble: str) -> Summary:
    try:
        return Summary(stored, stored.load(), last, trouble)
    except CorpusmithError as error:
        return Summary(stored, None, last, str(error))
