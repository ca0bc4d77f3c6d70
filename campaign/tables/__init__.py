"""The one reader of tables as spreadsheets and loggers save them."""

from campaign.tables.layout import read_table
from campaign.tables.sheet import Column, Sheet

__all__ = ["Column", "Sheet", "read_table"]
