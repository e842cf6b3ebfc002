"""From a field's text to its typed parts."""

from corpusmith.scraper.tables.layout import Value
from corpusmith.scraper.values.amounts import Amount, amounts_in, number_of
from corpusmith.scraper.values.dates import dates_in
from corpusmith.scraper.values.formats import QUANTITIES, Format, ValueType, parts_of
from corpusmith.scraper.values.wording import answers_in, tidy

LONGEST_TEXT = 2000


def parse(text: str, format: Format) -> dict[str, Value]:
    """The parts of the one value of this type in the text. They are None if it has none, or several."""
    parts = parts_of(format.type)
    values = _values(tidy(text), format) if parts and len(text) <= LONGEST_TEXT else set()
    return dict(zip(parts, values.pop(), strict=True)) if len(values) == 1 else dict.fromkeys(parts)


def amounts_of(text: str, type: ValueType) -> list[Amount]:
    amounts = amounts_in(text)
    if type not in QUANTITIES:
        return amounts
    # The unit of a bare number may be in the table's heading.
    bare = [amount for amount in amounts if amount.type is ValueType.NUMBER and amount.is_whole_text]
    return [amount for amount in amounts if amount.type is type] or bare


def _values(text: str, format: Format) -> set[tuple[Value, ...]]:
    """A set, since pages often repeat a value for screen readers."""
    if format.type is ValueType.YES_NO:
        return {(answer,) for answer in answers_in(text)}
    if format.type is ValueType.DATE:
        days = (written.day(format.order) for written in dates_in(text, format.language))
        return {(day.isoformat() if day else None,) for day in days}
    return {_parts(amount, format) for amount in amounts_of(text, format.type)}


def _parts(amount: Amount, format: Format) -> tuple[Value, ...]:
    # Hardly any price has three decimals.
    is_grouped_price = format.type is ValueType.PRICE and amount.factor == 1 and "." in amount.numeral["digits"]
    number = number_of(amount.numeral, format.decimal or ("," if is_grouped_price else "."))
    if number is None:
        return (None,) * len(parts_of(format.type))
    number *= amount.factor
    if format.type is ValueType.INTEGER:
        if not -(2**63) <= number < 2**63:
            return (None,)
        # A rating that was learnt from a 4 is 4.5 on another page.
        return (int(number) if number == int(number) else float(number),)
    return (float(number), amount.unit) if format.type in QUANTITIES else (float(number),)
