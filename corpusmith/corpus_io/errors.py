"""Errors whose message is meant for the user: what is wrong, where, and what to do."""


class CorpusmithError(Exception):
    exit_status, http_status = 1, 500


class WrongCallError(CorpusmithError):
    """The command or the configuration is at fault."""

    exit_status, http_status = 2, 400


class NotThereError(WrongCallError):
    http_status = 404


class BusyError(CorpusmithError):
    """Asking again later may work."""

    http_status = 503


class RewrittenError(BusyError):
    """A file is no longer as the manifest in hand has it. A newer manifest says how it is."""


class PageErasedError(NotThereError):
    """A page was removed or replaced after it was looked up."""


class UnfinishedErasureError(CorpusmithError):
    """Erased pages are hidden from readers, but their text is still in some file."""


class DamagedCorpusError(CorpusmithError):
    """The files are not what was committed."""


def first_error(error: BaseException) -> BaseException:
    """The error itself, out of the groups that task groups wrap it in."""
    return first_error(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
