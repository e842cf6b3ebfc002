"""The heavy parts, which are installed only on request."""

from importlib.util import find_spec

from corpusmith.corpus_io.errors import CorpusmithError

_MODULES = {"browser": ("playwright",), "cluster": ("ray",), "parquet": ("pyarrow",), "search": ("tantivy", "Stemmer")}


class MissingExtraError(CorpusmithError):
    http_status = 501


def require(extra: str) -> None:
    if not all(map(find_spec, _MODULES[extra])):
        raise MissingExtraError(
            f"This needs the `{extra}` extra. In Corpusmith's source folder, run: pip install '.[{extra}]'"
        )
