"""The Python API. A crawl runs in a process of its own, so these work in a script, a notebook or a thread."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

from corpusmith.core.errors import UsageError
from corpusmith.corpus_io.files.corpus import Corpus
from corpusmith.crawler.operations import orders, running
from corpusmith.crawler.operations.crawls import locate
from corpusmith.settings.model import Options, Settings
from corpusmith.settings.xml import Configuration, load


def crawl(
    start: str | Iterable[str] | os.PathLike[str] | Settings | None = None,
    *,
    nodes: int | None = None,
    ray: str | None = None,
    **options: Unpack[Options],
) -> Corpus:
    """Runs a new crawl to its end, and returns its corpus.

    `start` is the start URLs, or else Settings or an XML file's path, whose values `options` override.
    A KeyboardInterrupt stops the crawl cleanly. Raises UsageError for a wrong call, and CorpusmithError for a failure.
    """
    if isinstance(start, Settings):
        configuration = Configuration(start.changed(options))
    elif isinstance(start, os.PathLike) or (isinstance(start, str) and _names_xml_file(start)):
        configuration = load(Path(start).expanduser())
        if options:
            configuration = Configuration(configuration.settings.changed(options), configuration.warnings)
    elif start is not None and "urls" in options:
        raise UsageError("Give the start URLs once: first, or as `urls`.")
    else:
        configuration = Configuration(Settings.model_validate({"urls": start, **options}))
    running.start(configuration, running.LaunchOptions("child", nodes, ray))
    return Corpus(configuration.settings.to)


def resume(
    path: str | os.PathLike[str], *, nodes: int | None = None, ray: str | None = None, **options: Unpack[Options]
) -> Corpus:
    """Goes on with the crawl in a folder, or the one that an XML file names, and returns its corpus at the end.

    `options` replace its settings from now on. Filters that a script defined must be given again.
    """
    found = locate(Path(path).expanduser())
    own = found.folder.own_config.resolve()
    if found.folder.config_path() == own != found.config_path().resolve():
        raise UsageError(f"This crawl's settings are in {own}, not in {path}. Resume its folder, {found.folder.path}.")
    if not running.resume(found, running.LaunchOptions("child", nodes, ray), options):
        orders.wait_for_end(found)
    return Corpus(found.folder.path)


def _names_xml_file(text: str) -> bool:
    """A URL without its scheme may end in .xml too, but begins with a host's name."""
    first, slash, _ = text.partition("/")
    may_be_url = slash and "." in first.strip(".") and not Path(first).is_dir()
    return "://" not in text and text.lower().endswith(".xml") and not may_be_url
