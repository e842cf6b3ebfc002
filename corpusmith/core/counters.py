"""The totals that each commit keeps, by the names that the database and the manifest give them."""

from enum import StrEnum


class Count(StrEnum):
    """A single total."""

    VISITED = "visited"  # pages fetched, whatever became of them
    QUEUED = "queued"
    PAGES = "pages"  # ever stored, so it also numbers them
    WORDS = "words"
    WIRE_BYTES = "wire_bytes"
    RETRIES = "retries"


class CountBy(StrEnum):
    """A family of totals, with one for each outcome, language or kind of truncated file."""

    OUTCOME = "outcome"
    LANGUAGE = "language"
    TRUNCATION = "cut"

    def of(self, member: str) -> str:
        return f"{self}:{member}"
