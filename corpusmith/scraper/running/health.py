"""How well a wrapper still fits its site."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from corpusmith.scraper.running.rows import RecordKind, Row

_MOST_WARNINGS = 20
_USUALLY = 0.5


class WrapperHealth:
    """Counts a run's pages, rows and filled fields, collects its warnings, and says whether the run failed."""

    def __init__(self, kinds: Mapping[str, RecordKind]) -> None:
        self.pages = self.details = self.failed_details = 0
        self.rows = Counter[str]()
        self._filled = {name: dict.fromkeys(kind.own_fields, 0) for name, kind in kinds.items()}
        self._warnings: dict[str, None] = {}
        self._more_warnings, self._ends_early = 0, False

    def count(self, row: Row) -> None:
        self.rows[row.kind] += 1
        filled = self._filled[row.kind]
        for name in filled:
            if row.values[name]:
                filled[name] += 1

    def warn(self, text: str) -> None:
        if len(self._warnings) < _MOST_WARNINGS:
            self._warnings[text] = None
        elif text not in self._warnings:
            self._more_warnings += 1

    def note_early_end(self, text: str) -> None:
        """Notes that a list ended on a missing or empty page. That is normal on some sites, and a ban on others."""
        self._ends_early = True
        self.warn(text)

    def _empty_fields(self) -> list[tuple[str, str]]:
        return [(kind, name) for kind, fields in self._filled.items() for name, count in fields.items() if not count]

    def warnings(self) -> list[str]:
        empty = [
            f'The field "{name}" matches nothing.' if self.rows[kind] else f'The record "{kind}" matches nothing.'
            for kind, name in self._empty_fields()
        ]
        return [*dict.fromkeys(empty if self.rows else ()), *self.run_warnings()]

    def run_warnings(self) -> list[str]:
        """Returns the warnings raised during the run, without those about empty fields."""
        more = [f"There are {self._more_warnings:,} more warnings."] if self._more_warnings else []
        return [*self._warnings, *more]

    def failure(self, earlier: Mapping[str, Any] | None, *, may_be_empty: bool) -> str:
        """Returns why the run failed, or "". `earlier` is the `as_json` of the last good run."""
        if not self.rows:
            if may_be_empty and self.pages:
                return ""
            return "The wrapper has stopped matching: it finds nothing." if earlier else "The wrapper finds nothing."
        if 2 * self.failed_details > self.details:
            return f"{self.failed_details:,} of {self.details:,} detail pages could not be read."
        if not earlier:
            return ""
        if self._ends_early and not earlier["ends_early"] and self.rows.total() < sum(earlier["rows"].values()):
            return "The list broke off, and has fewer rows than the last good refresh."
        usual = {
            (kind, name)
            for kind, fields in earlier["filled"].items()
            for name, count in fields.items()
            if name in self._filled.get(kind, ()) and count > _USUALLY * earlier["rows"].get(kind, 0)
        }
        lost = [key for key in self._empty_fields() if key in usual and (self.rows[key[0]] or not may_be_empty)]
        if 2 * len(lost) > len(usual):
            return f"The wrapper has stopped matching: it no longer finds {', '.join(name for _, name in lost)}."
        return ""

    def as_json(self) -> dict[str, Any]:
        return {
            "pages": self.pages,
            "rows": dict(self.rows),
            "filled": self._filled,
            "ends_early": self._ends_early,
            "warnings": self.warnings(),
        }
