"""Typed values in a field's text: which type a column has, and the parts of each value."""

from corpusmith.scraper.values.formats import Format, ValueType, parts_of
from corpusmith.scraper.values.parsing import detect, parse

__all__ = ["Format", "ValueType", "detect", "parse", "parts_of"]
