"""TLS as browsers speak it: their ciphers, and the intermediate certificates that a server forgot to send."""

import asyncio
import ssl
from collections.abc import Awaitable, Callable
from functools import lru_cache, partial
from typing import Any
from weakref import WeakValueDictionary

from cachetools import LRUCache, TTLCache

from corpusmith.core.outcomes import Outcome, PageError, may_pass

MOST_MISSING_ISSUERS = 3
# Like browsers it offers no DHE, for which old servers have groups that are too small.
_CIPHERS = "ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES:kRSA+AES:!aNULL:!PSK:!AESCCM:@SECLEVEL=2"
_OP_LEGACY_SERVER_CONNECT = 0x4  # `ssl` has it from Python 3.12
_ISSUER_NOT_FOUND = (2, 20, 21)  # OpenSSL's X509_V_ERR_UNABLE_TO_*
_ORIGINS, _CONTEXTS, _DOWNLOADS, _DOWNLOAD_SECONDS, _FAILURE_SECONDS = 20_000, 64, 256, 60, 2


class MissingIssuerError(ssl.SSLCertVerificationError):
    """The server's certificates lead to no trusted root."""

    sent: list[str]
    """In PEM, its own first."""
    checked_by: ssl.SSLContext


class _Handshake(ssl.SSLObject):
    def do_handshake(self: Any) -> None:
        try:
            super().do_handshake()
        except ssl.SSLCertVerificationError as error:
            if error.verify_code not in _ISSUER_NOT_FOUND or not (chain := self._sslobj.get_unverified_chain()):
                raise
            missing = MissingIssuerError(*error.args)
            missing.verify_message, missing.sent = error.verify_message, [part.public_bytes() for part in chain]
            missing.checked_by = self.context
            raise missing from None


class Trust:
    """Gives each origin its TLS context. What was downloaded for one chain is never used to check another."""

    def __init__(self) -> None:
        self._context = lru_cache(_CONTEXTS)(_new_context)
        self._intermediates: LRUCache[str, tuple[str, ...]] = LRUCache(_ORIGINS)
        self._downloads: TTLCache[str, bytes] = TTLCache(_DOWNLOADS, _DOWNLOAD_SECONDS)
        self._failures: TTLCache[str, tuple[str, str]] = TTLCache(_DOWNLOADS, _FAILURE_SECONDS)
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def context_for(self, origin: str) -> ssl.SSLContext:
        return self._context(self._intermediates.get(origin, ()))

    async def add_issuer(
        self, origin: str, error: MissingIssuerError, download: Callable[[str], Awaitable[bytes]]
    ) -> None:
        """Takes the origin's chain a step nearer to its root. Raises PageError if it cannot."""
        from corpusmith.fetch.issuers import longer_chain  # it loads `cryptography`, which few crawls need

        if error.checked_by is not self.context_for(origin):  # another request has done it meanwhile
            return
        known = [*error.sent, *self._intermediates.get(origin, ())]
        self._intermediates[origin] = await longer_chain(known, partial(self._download_once, download))

    async def _download_once(self, download: Callable[[str], Awaitable[bytes]], url: str) -> bytes:
        """Many hosts have one issuer."""
        async with self._locks.setdefault(url, asyncio.Lock()):
            if url not in self._downloads and url not in self._failures:
                try:
                    self._downloads[url] = await download(url)
                except PageError as error:
                    self._failures[url] = error.outcome, str(error)
            if (file := self._downloads.get(url)) is not None:
                return file
            outcome, cause = self._failures.get(url, (Outcome.CONNECTION_ERROR, "no answer"))
        # A fault that may pass must not end the site's URLs, as a bad certificate does.
        is_passing = may_pass(outcome) and outcome != Outcome.NON_PUBLIC_ADDRESS
        detail = f"its issuer's certificate was not sent, and {url[:200]} gave {cause}"
        raise PageError(Outcome.CONNECTION_ERROR if is_passing else Outcome.TLS_ERROR, detail)


def _new_context(intermediates: tuple[str, ...]) -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.sslobject_class = _Handshake
    context.set_ciphers(_CIPHERS)
    context.set_alpn_protocols(["http/1.1"])
    context.options |= _OP_LEGACY_SERVER_CONNECT
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # Python 3.13 sets it, and so refuses roots that browsers trust
    if intermediates:
        # Without this flag only a self-issued certificate can end a chain, and none of these is one.
        context.verify_flags &= ~ssl.VERIFY_X509_PARTIAL_CHAIN
        try:
            context.load_verify_locations(cadata="".join(intermediates))
        except ssl.SSLError:
            return _new_context(())
    return context
