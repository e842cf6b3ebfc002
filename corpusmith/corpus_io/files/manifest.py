"""The state of a corpus after one commit: all that a reader needs in place of the database."""

import operator
from collections.abc import Set
from dataclasses import dataclass, field

from corpusmith.core.counters import CountBy
from corpusmith.core.outcomes import Outcome
from corpusmith.core.records import Info, Series


@dataclass(frozen=True, slots=True)
class Manifest:
    """What one commit left: the length and revision of each file, the counters and the tombstones."""

    sequence: int = 0
    lengths: dict[str, int] = field(default_factory=dict)
    counters: dict[str, int] = field(default_factory=dict)
    revisions: dict[str, int] = field(default_factory=dict)
    """A random number for each file that was ever rewritten. Within one revision a file only grows."""
    removed: Set[int] = frozenset()
    """Tombstones: the hashes of removed URLs whose text some file may still hold."""
    superseded: Set[int] = frozenset()
    """Tombstones: the keys of records that were replaced or dropped, and may still be in the series."""

    def __post_init__(self) -> None:
        # Raises unless all are integers.
        operator.index(self.sequence + sum(self.lengths.values()) + sum(self.counters.values()) + self.revision)

    @property
    def stored_pages(self) -> int:
        return self.count(CountBy.OUTCOME.of(Outcome.STORED))

    @property
    def revision(self) -> int:
        """Changes whenever a file is rewritten."""
        return sum(self.revisions.values()) % 2**63

    @property
    def has_tombstones(self) -> bool:
        return bool(self.removed or self.superseded)

    def is_erased(self, info: Info) -> bool:
        if not self.has_tombstones:
            return False
        from corpusmith.core.urls import signed_hash

        return signed_hash(info.url) in self.removed or info.key in self.superseded

    def version_of(self, name: str) -> tuple[int, int]:
        """A file's revision and length, which together fix its bytes."""
        return self.revisions.get(name, 0), self.lengths.get(name, 0)

    def count(self, counter: str) -> int:
        return self.counters.get(counter, 0)

    def counted(self, kind: CountBy) -> dict[str, int]:
        """The totals of one family of counters, largest first."""
        ranked = sorted(self.counters.items(), key=lambda counter: (-counter[1], counter[0]))
        return {name.partition(":")[2]: total for name, total in ranked if name.startswith(f"{kind}:")}

    def lengths_of(self, series: Series) -> dict[str, int]:
        return {name: self.lengths[name] for name in series.among(self.lengths)}

    def bytes_of(self, *series: Series) -> int:
        folders = tuple(f"{one.value}/" for one in series)
        return sum(length for name, length in self.lengths.items() if name.startswith(folders))
