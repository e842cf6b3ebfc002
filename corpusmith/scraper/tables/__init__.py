"""The tables that wrappers fill, with the history of their refreshes."""

from corpusmith.scraper.tables.layout import Column, ColumnKind, Layout, Value
from corpusmith.scraper.tables.project import Tables, open_tables
from corpusmith.scraper.tables.refresh import Refresh
from corpusmith.scraper.tables.spool import RowSpool

__all__ = ["Column", "ColumnKind", "Layout", "Refresh", "RowSpool", "Tables", "Value", "open_tables"]
