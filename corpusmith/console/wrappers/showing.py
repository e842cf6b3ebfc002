"""Wrappers, rows and refreshes, laid out for a terminal."""

from collections.abc import Iterator, Mapping, Sequence

from corpusmith.console.terminal import say, say_json
from corpusmith.core.display import counted, shortened
from corpusmith.scraper.rules.elements import Wrapper
from corpusmith.scraper.rules.outline import Kind, kinds_of
from corpusmith.scraper.running.rows import Row
from corpusmith.scraper.tables import Refresh

_SAMPLES, _SAMPLE_LENGTH = 3, 70


def print_row(row: Row, kinds: Mapping[str, Kind], as_json: bool) -> None:
    if as_json:
        return say_json(row.as_json(kinds[row.kind]))
    width = max(map(len, row.values))
    lines = [f"{row.kind}  {row.source}"]
    for name, value in row.values.items():
        text = f"\n{'':{width + 4}}".join(value) if isinstance(value, list) else value
        lines.append(f"  {name:{width}}  {text}".rstrip())
    return say("\n".join(lines) + "\n")


def outline_lines(wrapper: Wrapper, rows: Sequence[Row] | None = None) -> Iterator[str]:
    """With samples, if it has been tried on a page."""
    for name, kind in kinds_of(wrapper).items():
        own = [row for row in rows or () if row.kind == name]
        yield name if rows is None else f"{name}: {counted(len(own), 'row')}"
        width = max(map(len, kind.fields))
        for field in kind.fields.values():
            texts = [text for row in own for text in row.texts_of(field.name)]
            sample = shortened(" | ".join(texts[:_SAMPLES]), _SAMPLE_LENGTH)
            count = f"  ({len(texts):,})" * (len(texts) > 1)
            yield f"  {field.name:{width}}  {field.type + ' list' * field.is_list:10}  {sample}{count}".rstrip()


def refresh_lines(made: Refresh) -> Iterator[str]:
    given = "".join(f"  {name}={value}" for name, value in made.parameters.items())
    counts = ", ".join(f"{kind} {count:,}" for kind, count in made.counts.items())
    result = f"failed: {made.error}" if made.error else f"rows: {counts}, from {counted(made.health['pages'], 'page')}"
    yield f"refresh {made.number}  {made.started[:19]}Z{given}  {result}"
    yield from (f"  Warning: {warning}" for warning in made.health["warnings"])
