"""Why a request brought no answer."""

PROXY_FAULT = "proxy-fault"
"""Never a URL's outcome: the crawl waits for its proxy."""
LEASE_LAPSED = "lease-lapsed"
"""Nor is this: a node waits until its lease is renewed."""


class FetchError(Exception):
    def __init__(self, outcome: str, detail: str = "") -> None:
        super().__init__(outcome, detail)
        self.outcome, self.detail = outcome, detail

    def __str__(self) -> str:
        return f"{self.outcome} ({self.detail})" if self.detail else self.outcome
