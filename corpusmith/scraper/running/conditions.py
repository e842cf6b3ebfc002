"""The tests of an <if> on a value."""

from corpusmith.scraper.locating.cuts import found_by
from corpusmith.scraper.rules.elements import If
from corpusmith.scraper.values import Format, ValueType, parse


def passes(rule: If, text: str, field_format: Format | None) -> bool:
    tests = []
    if rule.equals is not None:
        tests.append(text.casefold() == rule.equals.casefold())
    if rule.contains is not None:
        tests.append(rule.contains.casefold() in text.casefold())
    if rule.matches is not None:
        tests.append(found_by(rule.matches, text) is not None)
    if rule.above is not None or rule.below is not None:
        amount = _amount(text, field_format or Format())
        tests.append(amount is not None and (rule.above is None or amount > rule.above))
        tests.append(amount is not None and (rule.below is None or amount < rule.below))
    return all(tests) if tests else bool(text)


def _amount(text: str, field_format: Format) -> float | None:
    parts = parse(text, field_format) or parse(text, field_format._replace(type=ValueType.NUMBER))
    amount = parts.get("amount", parts.get("value"))
    return amount if isinstance(amount, int | float) else None
