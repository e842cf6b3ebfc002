"""Why a URL gave no page."""

from corpusmith.core.outcomes import Outcome, meaning_of

PROXY_FAULT = "proxy-fault"
LEASE_LAPSED = "lease-lapsed"
"""These two are never a URL's outcome: the crawl waits until the proxy works, or the lease is renewed."""


_WITHOUT_SETTINGS: dict[str, str] = {
    PROXY_FAULT: "was not fetched, as the proxy refused",
    Outcome.TIMEOUT: "did not arrive in time",
    Outcome.MEDIA_TYPE: "is neither HTML nor a PDF or Word file",
    Outcome.NON_PUBLIC_ADDRESS: "has an address that is not public; --allow-network can admit it",
}


class PageError(Exception):
    """A URL could not be fetched, or its content not be read. `outcome` says how, and `detail` why."""

    def __init__(self, outcome: str, detail: str = "") -> None:
        super().__init__(outcome, detail)
        self.outcome, self.detail = outcome, detail

    def __str__(self) -> str:
        return f"{self.outcome} ({self.detail})" if self.detail else self.outcome

    def in_words(self) -> str:
        """Completes a sentence that begins with the URL. It names no setting, as it is shown outside a crawl."""
        meaning = _WITHOUT_SETTINGS.get(self.outcome) or meaning_of(self.outcome, if_unknown=self.outcome)
        return f"{meaning} ({self.detail})" if self.detail else meaning
