"""The data card: what an export holds, and how it came about."""

import re
from collections.abc import Iterable, Mapping, Sequence

from corpusmith.core.counters import CountBy
from corpusmith.core.outcomes import Outcome, meaning_of
from corpusmith.corpus_io.files.manifest import Manifest
from corpusmith.tools.export.pages import Tally

_HOSTS_SHOWN, _LANGUAGES_SHOWN = 20, 20


def data_card(data: str, tally: Tally, crawl: Manifest, made: str, settings: Mapping[str, Mapping[str, str]]) -> str:
    """`settings` has a table for each heading."""
    about = {
        "Data": data,
        "Pages": f"{tally.pages:,}",
        "Words": f"{tally.words:,}",
        "Fetched": f"{tally.first_date} to {tally.last_date}" if tally.pages else "nothing",
        "Exported": made,
    }
    dropped = [
        (name, n, meaning_of(name)) for name, n in crawl.counted(CountBy.OUTCOME).items() if name != Outcome.STORED
    ]
    sections = [
        ("", ("", ""), about.items()),
        ("Languages", ("Language", "Pages"), tally.languages.most_common(_LANGUAGES_SHOWN)),
        ("Top hosts", ("Host", "Pages"), tally.hosts.most_common(_HOSTS_SHOWN)),
        ("Dropped by the crawl", ("Outcome", "URLs", "The URL"), dropped),
        ("Left out of this export", ("For", "Pages"), tally.left_out.most_common()),
        ("Changes to the text", ("Change", "Times"), tally.changes.most_common()),
        *((heading, ("Setting", "Value"), table.items()) for heading, table in settings.items()),
    ]
    tables = (_section(heading, header, rows) for heading, header, rows in sections if rows)
    return "\n".join(["# Data card\n", *tables, "The texts remain their publishers'.\n"])


def _section(heading: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([*map(_cell, row)] for row in rows)]
    table = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    return f"## {heading}\n\n{table}" if heading else table


def _cell(value: object) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(str(value).split()))
