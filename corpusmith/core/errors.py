"""Errors whose message is meant for the user: what is wrong, where, and what to do."""

from importlib.util import find_spec


class CorpusmithError(Exception):
    """The base of all errors that Corpusmith raises on purpose. Its message is written for the user."""

    exit_status, http_status = 1, 500


class UsageError(CorpusmithError):
    """The command or the configuration is at fault."""

    exit_status, http_status = 2, 400


class NotFoundError(UsageError):
    """The page, session or other thing that the user named does not exist."""

    http_status = 404


class BusyError(CorpusmithError):
    """Something is in use or changing, so the same call may work later."""

    http_status = 503


class RewrittenError(BusyError):
    """A file was rewritten since the caller read the manifest, which it must read again."""


class PageErasedError(NotFoundError):
    """A page was removed or replaced after it was looked up."""


class UnfinishedErasureError(CorpusmithError):
    """Erased pages are hidden from readers, but their text is still in some file."""


class DamagedCorpusError(CorpusmithError):
    """The files are not what was committed."""


class MissingExtraError(CorpusmithError):
    """A feature needs an optional dependency that is not installed."""

    http_status = 501


def as_user_error(error: CorpusmithError | OSError) -> CorpusmithError:
    if isinstance(error, CorpusmithError):
        return error
    cause = str(error.strerror or error)
    return CorpusmithError(f"{cause}: {error.filename}" if error.filename else cause)


def first_error(error: BaseException) -> BaseException:
    """The error itself, out of the groups that task groups wrap it in."""
    return first_error(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


_MODULES = {"browser": ("playwright",), "cluster": ("ray",), "parquet": ("pyarrow",), "search": ("tantivy", "Stemmer")}


def require(extra: str) -> None:
    if not all(map(find_spec, _MODULES[extra])):
        raise MissingExtraError(
            f"This needs the `{extra}` extra. In Corpusmith's source folder, run: pip install '.[{extra}]'"
        )
