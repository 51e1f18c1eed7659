"""From bytes, frames and rows to typed columns, with every problem located."""

from gpengine.tables.dataset import Dataset
from gpengine.tables.encoder import Query, RowEncoder
from gpengine.tables.options import TableOptions
from gpengine.tables.row_schema import row_model
from gpengine.tables.schema import Feature, Schema, Target
from gpengine.tables.sources import read_table
from gpengine.tables.table import Table
from gpengine.tables.training import prepare
from gpengine.tables.units import conversion, convert

__all__ = [
    "Dataset",
    "Feature",
    "Query",
    "RowEncoder",
    "Schema",
    "Table",
    "TableOptions",
    "Target",
    "conversion",
    "convert",
    "prepare",
    "read_table",
    "row_model",
]
