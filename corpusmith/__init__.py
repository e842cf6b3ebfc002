"""Corpusmith turns a part of the web into a clean text corpus. docs/python.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from corpusmith.api import crawl, resume
    from corpusmith.core.errors import CorpusmithError, UsageError
    from corpusmith.corpus_io.files.corpus import Corpus, Record
    from corpusmith.page.extraction import Page, extract
    from corpusmith.settings.model import Settings

__all__ = ["Corpus", "CorpusmithError", "Page", "Record", "Settings", "UsageError", "crawl", "extract", "resume"]

_NAMES_BY_MODULE = {
    "api": ("crawl", "resume"),
    "core.errors": ("CorpusmithError", "UsageError"),
    "corpus_io.files.corpus": ("Corpus", "Record"),
    "page.extraction": ("Page", "extract"),
    "settings.model": ("Settings",),
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        # Imported on demand, so that each command and worker loads only what it uses.
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
