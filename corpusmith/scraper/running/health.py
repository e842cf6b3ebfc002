"""How well a wrapper still fits its site."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from corpusmith.scraper.rules.outline import Kind
from corpusmith.scraper.running.rows import Row

_MOST_WARNINGS = 20
_USUALLY = 0.5


class Health:
    def __init__(self, kinds: Mapping[str, Kind]) -> None:
        self.pages = self.details = self.failed_details = 0
        self.rows = Counter[str]()
        self._filled = {name: dict.fromkeys(kind.own_fields, 0) for name, kind in kinds.items()}
        self._warnings: dict[str, None] = {}
        self._more_warnings, self._ends_early = 0, False

    def count(self, row: Row) -> None:
        self.rows[row.kind] += 1
        filled = self._filled[row.kind]
        for name in filled:
            filled[name] += bool(row.values[name])

    def warn(self, text: str) -> None:
        if len(self._warnings) < _MOST_WARNINGS:
            self._warnings[text] = None
        elif text not in self._warnings:
            self._more_warnings += 1

    def note_early_end(self, text: str) -> None:
        """Some lists always end so. On others it is a block that looks like a page."""
        self._ends_early = True
        self.warn(text)

    def _empty_fields(self) -> list[tuple[str, str]]:
        return [(kind, name) for kind, fields in self._filled.items() for name, count in fields.items() if not count]

    def warnings(self) -> list[str]:
        empty = [
            f'The field "{name}" matches nothing.' if self.rows[kind] else f'The record "{kind}" matches nothing.'
            for kind, name in self._empty_fields()
        ]
        return [*dict.fromkeys(empty if self.rows else ()), *self.troubles()]

    def troubles(self) -> list[str]:
        """What went wrong on the way."""
        return [*self._warnings, *[f"There are {self._more_warnings:,} more warnings."] * bool(self._more_warnings)]

    def failure(self, earlier: Mapping[str, Any] | None, *, may_be_empty: bool) -> str:
        """Why the result must not replace the `earlier` one, which is what `as_json` gave for it."""
        if not self.rows:
            return (
                ""
                if may_be_empty and self.pages
                else f"The wrapper {'has stopped matching: it ' * bool(earlier)}finds nothing."
            )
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
