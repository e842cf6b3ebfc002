"""The tables that wrappers fill, with the history of their refreshes."""

from corpusmith.corpus_io.tables.layout import Column, ColumnKind, Layout, Value
from corpusmith.corpus_io.tables.project import Tables, open_tables
from corpusmith.corpus_io.tables.refresh import Refresh
from corpusmith.corpus_io.tables.spool import RowSpool

__all__ = ["Column", "ColumnKind", "Layout", "Refresh", "RowSpool", "Tables", "Value", "open_tables"]
