"""Corpusmith turns a part of the web into a clean text corpus. `Corpus` reads one from Python."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from corpusmith.core.errors import CorpusmithError
    from corpusmith.corpus_io.files.corpus import Corpus, Record

__all__ = ["Corpus", "CorpusmithError", "Record"]


def __getattr__(name: str) -> Any:
    # Imported on demand, so that commands and workers do not pay for the reader.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from corpusmith.core import errors
    from corpusmith.corpus_io.files import corpus

    return getattr(errors if name == "CorpusmithError" else corpus, name)
