"""All the structured data of one download."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from corpusmith.core.outcomes import PageError
from corpusmith.core.records import PageMetadata
from corpusmith.page.download import Download
from corpusmith.page.structured.items import Item, one_or_list, select
from corpusmith.page.structured.metadata import Metadata, look_up


class Description(NamedTuple):
    """A page's or document's metadata, and its outer items in each syntax."""

    url: str
    media_type: str
    declared: PageMetadata
    metadata: Metadata
    json_ld: Sequence[Item] = ()
    microdata: Sequence[Item] = ()
    rdfa: Sequence[Item] = ()

    def named(self, names: Collection[str]) -> dict[str, str | list[str] | None]:
        """The values of these names, or all the metadata if none is given. `declared` is among it."""
        declared = {name: [value] for name, value in self.declared._asdict().items() if value}
        found = look_up(self.metadata | declared, names) if names else declared | self.metadata
        return {name: one_or_list(values) if values else None for name, values in found.items()}

    def items(self, types: Collection[str]) -> Iterator[Item]:
        """The Microdata and JSON-LD items of these types, or with no types the outer ones."""
        return chain(select(self.microdata, types), select(self.json_ld, types))


def describe_each(downloads: Sequence[Download]) -> list[Description | PageError]:
    """Runs in a worker. The import is here so that the event loop's process never loads the parsers."""
    from corpusmith.page.structured.reading import describe

    answers: list[Description | PageError] = []
    for download in downloads:
        try:
            answers.append(describe(download))
        except PageError as error:
            answers.append(error)
    return answers
