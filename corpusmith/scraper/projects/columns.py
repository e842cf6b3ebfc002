"""A wrapper's rows as the rows of tables."""

from collections.abc import Mapping

from corpusmith.scraper.rules.outline import Kind
from corpusmith.scraper.running.rows import Row
from corpusmith.scraper.tables import Column, ColumnKind, Value
from corpusmith.scraper.values import parse, parts_of


class Columns:
    """Each field's text and then its typed parts; last the refresh's parameters and the row's source."""

    def __init__(self, kinds: Mapping[str, Kind], parameters: Mapping[str, str]) -> None:
        self._kinds, self._parameters = kinds, parameters
        self.layout = {name: self._columns_of(kind) for name, kind in kinds.items()}

    def _columns_of(self, kind: Kind) -> list[Column]:
        taken = set(kind.fields)

        def added(name: str, of: ColumnKind) -> Column:
            while name in taken:
                name += "_"
            taken.add(name)
            return Column(name, of)

        columns = []
        for name, field in kind.fields.items():
            columns.append(Column(name, ColumnKind.LIST if field.is_list else ColumnKind.TEXT))
            columns += [added(f"{name}_{part}", of) for part, of in parts_of(field.type).items() if not field.is_list]
        return columns + [added(name, ColumnKind.TEXT) for name in (*self._parameters, "source")]

    def cells_of(self, row: Row) -> list[Value]:
        cells: list[Value] = []
        for name, field in self._kinds[row.kind].fields.items():
            value = row.values[name]
            cells += [value] if isinstance(value, list) else [value or None, *parse(value, field.format).values()]
        return [*cells, *self._parameters.values(), row.source]
