"""A corpus with chosen texts, stored without a crawl, and the commands that read it."""

import asyncio
import json

from corpusmith.core.records import Document, PageInfo
from tests.support.crawler import Crawler
from tests.support.pages import article
from tests.support.storage import Storage


def page(
    url: str, text: str, title: str = "Title", language: str = "cs", saved: str = "", source: str = ""
) -> Document:
    page_info = PageInfo(language, len(text.split()), "windows-1250", "text/html", "")
    source = source or article(url, title=title, paragraphs=text.split("\n"))
    return Document.encode(url, title, text, source.encode(), page_info)._replace(saved=saved)


class Shelf:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler, self.folder, self.home = crawler, crawler.folder, crawler.home
        self._storage = Storage(crawler.folder, file_size=2000)

    def add(self, *pages: Document) -> None:
        asyncio.run(self._storage.add(pages))

    def ask(self, command: str, *arguments: object) -> str:
        return self.crawler.ask(command, *map(str, arguments))

    def rows(self, command: str, *arguments: object) -> list[dict]:
        return [json.loads(line) for line in self.ask(command, "--json", *arguments).splitlines()]

    def refusal(self, command: str, *arguments: object, status: int = 2) -> str:
        return self.crawler.run(command, self.folder, *arguments, status=status).err
