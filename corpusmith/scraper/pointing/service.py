"""Answers the extension: at once from the user's page, and then checked on the server's own fetch."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from corpusmith.core.errors import CorpusmithError, UsageError
from corpusmith.fetch.client import Client
from corpusmith.scraper.pointing.building import LearntSteps, PagePair, ResolvedDraft
from corpusmith.scraper.pointing.draft import Draft, SaveRequest, Snapshots
from corpusmith.scraper.pointing.preview import Preview, highlights_of, preview_of
from corpusmith.scraper.pointing.server_fetch import ServerFetcher
from corpusmith.scraper.pointing.starts import Templates
from corpusmith.scraper.rules.checks import mistakes_of
from corpusmith.scraper.rules.elements import Wrapper
from corpusmith.scraper.rules.templates import as_template
from corpusmith.scraper.rules.xml import xml_of

_Result = TypeVar("_Result")


class _Trial(NamedTuple):
    runtime: str
    built: LearntSteps
    preview: Preview

    def faults(self, seen: "_Trial") -> tuple[int, int]:
        """Counts the parts that do not work, and the values that the user sees and this trial lacks."""
        lacks_scripts = self.built.needs_scripts and self.runtime == "http"
        broken = len(self.built.lost) + (1 if lacks_scripts else 0)
        return broken, (seen.preview.values - self.preview.values).total()


class PointingService:
    """Takes the extension's snapshots and drafts, and returns previews, checks and a wrapper's XML."""

    def __init__(self, client: Client) -> None:
        self._snapshots, self._fetcher = Snapshots(), ServerFetcher(client)
        # Learning takes up to seconds on a large page, and a parsed page is not thread-safe.
        self._thread = ThreadPoolExecutor(1, "learning")

    async def add_page(self, url: str, html: bytes) -> str:
        return await self._off_loop(lambda: self._snapshots.add(url, html))

    async def sketch(self, draft: Draft) -> dict[str, Any]:
        def work() -> dict[str, Any]:
            resolved = ResolvedDraft(draft, self._snapshots)
            trial, lights = _trial(resolved, resolved.pages, ""), {}
            if draft.shown:
                steps = trial.built.detail_steps if draft.shows_detail else trial.built.steps
                lights = highlights_of(resolved, steps, self._snapshots.page(draft.shown))
                _refuse_repeat(resolved, lights)
            return {"url": as_template(resolved.url), "tables": trial.preview.tables, "lights": lights}

        return await self._off_loop(work)

    async def check(self, draft: Draft) -> dict[str, Any]:
        _, trial, remark = await self._checked(draft)
        return {"tables": trial.preview.tables, "lost": trial.built.lost, "runtime": trial.runtime, "remark": remark}

    async def xml_for(self, saving: SaveRequest) -> bytes:
        resolved, trial, _ = await self._checked(saving)
        if trial.built.lost:
            raise UsageError(f"The server does not find {', '.join(trial.built.lost)}. Remove that, then save.")
        try:
            templates = Templates()
            typed = list(filter(str.strip, saving.urls)) or [as_template(resolved.url)]
            starts = [templates.start(url, resolved.url) for url in typed]
            steps = templates.steps(resolved.form_steps)
            templates.require_defaults()
            children = (*templates.parameters(), *starts, *steps, *trial.built.steps)
            given = {"runtime": trial.runtime, "refresh": saving.interval or None, "children": children}
            wrapper = Wrapper.model_validate(given)
        except ValidationError as error:
            first = error.errors()[0]
            raise UsageError(f'"{str(first["input"])[:100]}" is no valid {first["loc"][0]}.') from None
        for _, mistake in mistakes_of(wrapper):
            raise UsageError(f"It cannot be saved: {mistake}.")
        return xml_of(wrapper)

    async def _checked(self, draft: Draft) -> tuple[ResolvedDraft, _Trial, str]:
        """Plain HTTP wins, unless a browser gets more of what the user saw."""
        resolved = await self._off_loop(lambda: ResolvedDraft(draft, self._snapshots))
        seen = await self._off_loop(lambda: _trial(resolved, resolved.pages, ""))
        trials, errors = [], []
        for runtime in ("http", "browser"):
            try:
                pages = await self._fetcher.pages(resolved, runtime)
            except CorpusmithError as error:
                errors.append(str(error))
                continue
            trials.append(await self._off_loop(partial(_trial, resolved, pages, runtime)))
            if not any(trials[-1].faults(seen)):
                break
        if not trials:
            raise UsageError(" ".join(dict.fromkeys(errors)))
        best = min(trials, key=lambda trial: trial.faults(seen))
        if best.runtime == "http" and best.built.needs_scripts:
            raise UsageError(f"Its paging or its detail link needs a browser on the server. {' '.join(errors)}")
        return resolved, best, _remark(best, seen, errors)

    async def _off_loop(self, work: Callable[[], _Result]) -> _Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)


def _trial(resolved: ResolvedDraft, pages: PagePair, runtime: str) -> _Trial:
    built = resolved.build(pages)
    return _Trial(runtime, built, preview_of(resolved, built))


def _refuse_repeat(resolved: ResolvedDraft, lights: dict[str, list[int]]) -> None:
    """Refuses a field that was just clicked, and so has no name yet, if it reads what another does."""
    *earlier, (elements, cut) = ((lights.get(str(one.clicked.id)), one.pick.cut) for one in resolved.wanted_fields)
    if not resolved.wanted_fields[-1].clicked.name and elements and (elements, cut) in earlier:
        raise UsageError("That is a field already.")


def _remark(best: _Trial, seen: _Trial, errors: list[str]) -> str:
    lost, lacking = best.faults(seen)
    if not (lost or lacking):
        return ""
    what = ", ".join(best.built.lost) or f"{lacking:,} of the {seen.preview.values.total():,} values that you see"
    cause = "They may have changed, or depend on a login, on scrolling, or on a form or a click that is not recorded."
    return " ".join([f"The server does not find {what}.", cause, *(errors if best.runtime == "http" else [])])
