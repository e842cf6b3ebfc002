"""Answers the extension: at once from the user's page, and then checked on the server's own fetch."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from corpusmith.core.errors import CorpusmithError, UsageError
from corpusmith.fetch.client import Client
from corpusmith.scraper.pointing.building import Built, Intent, Pages
from corpusmith.scraper.pointing.draft import Draft, Saving, Snapshots
from corpusmith.scraper.pointing.own_fetch import OwnFetch
from corpusmith.scraper.pointing.preview import Preview, lights_of, preview_of
from corpusmith.scraper.pointing.starts import Templates
from corpusmith.scraper.rules.checks import mistakes_of
from corpusmith.scraper.rules.elements import Wrapper
from corpusmith.scraper.rules.templates import as_template
from corpusmith.scraper.rules.writing import xml_of

_Result = TypeVar("_Result")


class _Trial(NamedTuple):
    runtime: str
    built: Built
    preview: Preview

    def faults(self, seen: "_Trial") -> tuple[int, int]:
        """The parts that do not work, and the values that the user sees and it lacks."""
        lacks_scripts = self.built.needs_scripts and self.runtime == "http"
        return len(self.built.lost) + lacks_scripts, (seen.preview.values - self.preview.values).total()


class Pointing:
    def __init__(self, client: Client) -> None:
        self._snapshots, self._own = Snapshots(), OwnFetch(client)
        # Learning takes up to seconds on a large page, and a page is not for two threads.
        self._thread = ThreadPoolExecutor(1, "learning")

    async def add_page(self, url: str, html: bytes) -> str:
        return await self._off_loop(lambda: self._snapshots.add(url, html))

    async def sketch(self, draft: Draft) -> dict[str, Any]:
        def work() -> dict[str, Any]:
            intent = Intent(draft, self._snapshots)
            trial, lights = _trial(intent, intent.pages, ""), {}
            if draft.shown:
                steps = trial.built.detail_steps if draft.shows_detail else trial.built.steps
                lights = lights_of(intent, steps, self._snapshots.page(draft.shown))
                _refuse_repeat(intent, lights)
            return {"url": as_template(intent.url), "tables": trial.preview.tables, "lights": lights}

        return await self._off_loop(work)

    async def check(self, draft: Draft) -> dict[str, Any]:
        _, trial, remark = await self._checked(draft)
        return {"tables": trial.preview.tables, "lost": trial.built.lost, "runtime": trial.runtime, "remark": remark}

    async def xml_for(self, saving: Saving) -> bytes:
        intent, trial, _ = await self._checked(saving)
        if trial.built.lost:
            raise UsageError(f"The server does not find {', '.join(trial.built.lost)}. Remove that, then save.")
        try:
            templates = Templates()
            typed = list(filter(str.strip, saving.urls)) or [as_template(intent.url)]
            starts = [templates.start(url, intent.url) for url in typed]
            steps = templates.steps(intent.form_steps)
            templates.require_defaults()
            children = (*templates.parameters(), *starts, *steps, *trial.built.steps)
            given = {"runtime": trial.runtime, "refresh": saving.interval or None, "children": children}
            wrapper = Wrapper.model_validate(given)
        except ValidationError as error:
            raise UsageError(
                f'"{str(error.errors()[0]["input"])[:100]}" is no valid {error.errors()[0]["loc"][0]}.'
            ) from None
        for _, mistake in mistakes_of(wrapper):
            raise UsageError(f"It cannot be saved: {mistake}.")
        return xml_of(wrapper)

    async def _checked(self, draft: Draft) -> tuple[Intent, _Trial, str]:
        """Plain HTTP wins, unless a browser gets more of what the user saw."""
        intent = await self._off_loop(lambda: Intent(draft, self._snapshots))
        seen = await self._off_loop(lambda: _trial(intent, intent.pages, ""))
        trials, troubles = [], []
        for runtime in ("http", "browser"):
            try:
                pages = await self._own.pages(intent, runtime)
            except CorpusmithError as error:
                troubles.append(str(error))
                continue
            trials.append(await self._off_loop(partial(_trial, intent, pages, runtime)))
            if not any(trials[-1].faults(seen)):
                break
        if not trials:
            raise UsageError(" ".join(dict.fromkeys(troubles)))
        best = min(trials, key=lambda trial: trial.faults(seen))
        if best.runtime == "http" and best.built.needs_scripts:
            raise UsageError(f"Its paging or its detail link needs a browser on the server. {' '.join(troubles)}")
        return intent, best, _remark(best, seen, troubles)

    async def _off_loop(self, work: Callable[[], _Result]) -> _Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)


def _trial(intent: Intent, pages: Pages, runtime: str) -> _Trial:
    built = intent.build(pages)
    return _Trial(runtime, built, preview_of(intent, built))


def _refuse_repeat(intent: Intent, lights: dict[str, list[int]]) -> None:
    """A new field has no name yet."""
    *earlier, (new, reading) = (
        (wish.marked, (lights.get(str(wish.marked.id)), wish.pick.cut)) for wish in intent.wishes
    )
    if not new.name and reading[0] and reading in [other for _, other in earlier]:
        raise UsageError("That is a field already.")


def _remark(best: _Trial, seen: _Trial, troubles: list[str]) -> str:
    lost, lacking = best.faults(seen)
    if not (lost or lacking):
        return ""
    what = ", ".join(best.built.lost) or f"{lacking:,} of the {seen.preview.values.total():,} values that you see"
    cause = "They may have changed, or depend on a login, on scrolling, or on a form or a click that is not recorded."
    return " ".join([f"The server does not find {what}.", cause, *troubles * (best.runtime == "http")])
