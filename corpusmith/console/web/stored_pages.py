"""The routes that show one stored page."""

import asyncio
from collections import Counter
from typing import Any

from aiohttp import web

from corpusmith.core.errors import UsageError
from corpusmith.core.outcomes import PageError
from corpusmith.corpus_io.files.corpus import Corpus, Record
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.settings.start_urls import spellings_of

# A source is somebody else's code: it must never run on our origin, where the token is.
_INERT = {"Content-Disposition": 'attachment; filename="original.txt"', "Content-Security-Policy": "sandbox"}


class PageRoutes:
    """Answers with a stored page: its kept and dropped blocks, or its source."""

    def __init__(self, folder: CorpusFolder) -> None:
        self._corpus = Corpus(folder.path)

    def install(self, app: web.Application) -> None:
        app.router.add_get("/api/page", self._page)
        app.router.add_get("/api/original", self._original)

    async def _page(self, request: web.Request) -> web.Response:
        return web.json_response(await asyncio.to_thread(lambda: _described(self._find(request))))

    async def _original(self, request: web.Request) -> web.Response:
        return web.Response(text=await asyncio.to_thread(lambda: self._find(request).original()), headers=_INERT)

    def _find(self, request: web.Request) -> Record:
        typed = request.query.get("url", "")
        if not (urls := spellings_of(typed)):
            raise UsageError(f'"{typed[:200]}" is no http or https URL.')
        if not (page := next(filter(None, map(self._corpus.get, urls)), None)):
            raise UsageError(f"{urls[-1]} is not in the corpus. `corpusmith why` tells what became of it.")
        return page


def _described(page: Record) -> dict[str, Any]:
    return {
        "url": page.url,
        "title": page.title,
        "lang": page.language,
        "words": page.words,
        "crawl_date": page.saved.isoformat(),
        "charset": page.charset,
        "reservation": page.reservation,
        "published": page.published,
        "author": page.author,
        "licence": page.licence,
        "blocks": _kept_and_dropped(page),
    }


def _kept_and_dropped(page: Record) -> list[tuple[str, bool]]:
    """Every block of text in its order. The stored text says what was kept, as the extractor may have changed."""
    from corpusmith.page.main_text import classify_blocks
    from corpusmith.page.tree import parse_html

    try:
        blocks = classify_blocks(parse_html(page.original())) if "html" in page.media_type else []
    except PageError:  # stored under other limits
        blocks = []
    unplaced, kept = Counter(page.paragraphs), set()
    # Of two blocks with one text, the one that the extractor would keep comes first.
    for place, block in sorted(enumerate(blocks), key=lambda numbered: not numbered[1].kept):
        if unplaced[block.text] > 0:
            unplaced[block.text] -= 1
            kept.add(place)
    if unplaced.total():
        stored = set(page.paragraphs)
        return [(text, True) for text in page.paragraphs] + [(b.text, False) for b in blocks if b.text not in stored]
    return [(block.text, place in kept) for place, block in enumerate(blocks)]
