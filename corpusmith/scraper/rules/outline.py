"""What a wrapper gives: its kinds of record, and their fields."""

from corpusmith.scraper.rules.elements import PAGE, Field, Follow, Open, Record, Rule, Start, Wrapper
from corpusmith.scraper.rules.templates import literal_origin


class Kind:
    def __init__(self, outer: "Kind | None" = None) -> None:
        self.fields: dict[str, Field] = dict(outer.fields) if outer else {}
        self.inherited = set(self.fields)

    @property
    def own_fields(self) -> list[str]:
        return [name for name in self.fields if name not in self.inherited]


def kinds_of(wrapper: Wrapper) -> dict[str, Kind]:
    """Fields of one name are one column, so the branches of an `if` can each read it."""
    kinds = {PAGE: Kind()}

    def gather(rule: Rule, name: str) -> None:
        for child in rule.children:
            if isinstance(child, Field):
                kinds[name].fields.setdefault(child.name, child)
            elif isinstance(child, Record):
                kinds.setdefault(child.name, Kind(None if name == PAGE else kinds[name]))
            gather(child, child.name if isinstance(child, Record) else name)

    gather(wrapper, PAGE)
    return {name: kind for name, kind in kinds.items() if kind.own_fields}


def own_origins(wrapper: Wrapper) -> set[str]:
    """Those that its author wrote out. As with a crawl's start URLs, an address among them may be fetched."""
    templates = (rule.url for rule in wrapper.descendants() if isinstance(rule, Start | Open | Follow))
    return set(filter(None, map(literal_origin, templates)))
