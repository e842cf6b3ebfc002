"""Which settings a corpus was gathered under, as they can change with each resume."""

import json
from collections import Counter
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from corpusmith.core.clock import now_in_utc
from corpusmith.core.counters import Count
from corpusmith.core.errors import DamagedCorpusError
from corpusmith.corpus_io.files.folder import CorpusFolder, replace_file
from corpusmith.settings.model import Settings
from corpusmith.settings.xml import as_text

# They say nothing about the data, and this record is meant to be passed on.
_PRIVATE = ("TargetPath", "URLFile", "Contact", "MySQLDirectives", "AllowNetwork", "Workers", "MinFreeSpace")
_VALUES_SHOWN = 10


class Period(NamedTuple):
    """A part of a crawl that ran with the same settings."""

    since: str
    visited_before: int
    values: dict[str, str] | None
    """None for the time before settings were recorded."""


def note_settings(folder: CorpusFolder, settings: Settings) -> None:
    """Before a run begins."""
    periods, values = _periods(folder), shown_values(settings)
    if periods and periods[-1].values == values:
        return
    visited = periods[-1].visited_before + 1 if periods else int(bool(folder.series_files()))
    with suppress(DamagedCorpusError):  # the run writes the manifest again
        visited = folder.manifest().count(Count.VISITED)
    periods = periods or [Period(folder.identity().started, 0, None)]
    periods = [period for period in periods if period.visited_before < visited]
    replace_file(folder.settings_history, json.dumps([*periods, Period(now_in_utc(), visited, values)]).encode())


def filters_used(folder: CorpusFolder) -> Counter[str]:
    """The names of all that were run on the stored pages. Two lambdas have one name."""
    used: Counter[str] = Counter()
    for period in _periods(folder):
        used |= Counter((period.values or {}).get("Filter", "").replace(",", " ").split())
    return used


def settings_used(folder: CorpusFolder, visited: int) -> dict[str, str]:
    """Each setting's value while the first `visited` pages were fetched; one that changed has all, with their times."""
    periods = [period for period in _periods(folder) if period.visited_before < max(visited, 1)]
    used = {}
    for name in dict.fromkeys(name for period in periods for name in period.values or ()):
        values = [("not recorded" if p.values is None else p.values.get(name, "none"), p.since) for p in periods]
        (first, _), *changes = (next(same) for _, same in groupby(values, key=lambda pair: pair[0]))
        used[name] = "; ".join([first, *(f"from {since}: {value}" for value, since in changes)])
    return used


def shown_values(settings: Settings) -> dict[str, str]:
    shown = {}
    for name, field in type(settings).model_fields.items():
        value = getattr(settings, name)
        if field.alias in _PRIVATE or value in (None, ()):
            continue
        if name == "urls":  # a query may hold a key
            value = tuple(url.partition("?")[0] for url in value)
        if name == "filters":  # without their folders, and never cut short
            value = ", ".join(one.name for one in value)
        if isinstance(value, tuple):
            value = ", ".join(value[:_VALUES_SHOWN]) + (f", ... ({len(value):,})" if len(value) > _VALUES_SHOWN else "")
        shown[str(field.alias)] = as_text(value)
    return shown


def _periods(folder: CorpusFolder) -> list[Period]:
    try:
        return [Period(*fields) for fields in json.loads(folder.settings_history.read_bytes())]
    except (FileNotFoundError, TypeError, ValueError):
        return []
