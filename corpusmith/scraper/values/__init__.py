"""Typed values in a field's text: which type a column has, and the parts of each value."""

from corpusmith.scraper.values.detection import detect
from corpusmith.scraper.values.formats import Format, ValueType, parts_of
from corpusmith.scraper.values.parsing import parse

__all__ = ["Format", "ValueType", "detect", "parse", "parts_of"]
